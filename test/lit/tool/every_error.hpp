// An error in one entry point, or in a declaration, hides none in another.
// RUN: not %shardgrad %s -o %t -- %include 2>&1 | %expect %s
#include <shardgrad/annotations.h>

double unseen(double x);
double ruled(double x);
SG_PULLBACK_OF(ruled) inline void pull(double, const double& d, double& d_x) { d_x += d; }
inline double kept;

SG_DIFFERENTIABLE double declared_only(double x); // error: {body}

SG_DIFFERENTIABLE inline double two_checks(double x) {
  kept = x; // error: {stored in a global}
  return unseen(x); // error: {no visible body}
}

SG_DIFFERENTIABLE SG_WITH(jvp) inline double lacks_a_rule(double x) {
  return ruled(x); // error: {add an SG_PUSHFORWARD_OF rule}
}
