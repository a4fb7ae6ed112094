int first_digit(void) { return 7; }
