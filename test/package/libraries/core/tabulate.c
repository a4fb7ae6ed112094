#include <stdio.h>

int first_digit(void);

int main(int argc, char** argv) {
  FILE* file = argc == 2 ? fopen(argv[1], "w") : NULL;
  return !file || fprintf(file, "#define TABULATED %d\n", first_digit()) < 0 || fclose(file) != 0;
}
