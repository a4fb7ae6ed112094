static int calls;

int legacy_calls(void) { return calls; }

double legacy_cube(double x) {
  const double new = x* x;
  ++calls;
  return new* x;
}
