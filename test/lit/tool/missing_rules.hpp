// A derivative that needs a rule which is not there is an error that names it.
// RUN: not %shardgrad %s -o %t -- %include -DWANTED=jvp -DCALLED=reverse_only 2>&1 | FileCheck %s --check-prefix=FORWARD
// RUN: not %shardgrad %s -o %t -- %include -DWANTED=hvp -DCALLED=reverse_only 2>&1 | FileCheck %s --check-prefix=FORWARD
// RUN: not %shardgrad %s -o %t -- %include -DWANTED=hvp -DCALLED=forward_only 2>&1 | FileCheck %s --check-prefix=REVERSE
#include <shardgrad/annotations.h>

double reverse_only(double x);
SG_PULLBACK_OF(reverse_only) inline void pull(double, const double& d, double& d_x) { d_x += d; }

inline double forward_only(double x) { return x; }
SG_PUSHFORWARD_OF(forward_only) inline double push(double, const double& d_x) { return d_x; }

#define WITH(kind) SG_WITH(kind)
SG_DIFFERENTIABLE WITH(WANTED) inline double f(double x) {
  // FORWARD: missing_rules.hpp:[[@LINE+2]]:{{.*}} error: {{.*}}add an SG_PUSHFORWARD_OF rule
  // REVERSE: missing_rules.hpp:[[@LINE+1]]:{{.*}} error: {{.*}}add an SG_PULLBACK_OF rule
  return x * CALLED(x);
}
