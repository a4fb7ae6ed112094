// Log densities and log CDFs with Stan's names, parameters and constants, and maps to constrained parameters.
// docs/distributions.md lists them.
//
// They are under `shardgrad::prelude` because the tool lowers what is there as it does the user's own code, even from a
// system header. Anywhere else in `shardgrad` they would be native calls.
//
// A loop over shared parameters leaves a body only if nothing before it may throw, so such loops precede the checks.

#pragma once

#include <shardgrad/distributions/categorical.h>
#include <shardgrad/distributions/multivariate.h>
#include <shardgrad/distributions/transforms.h>
#include <shardgrad/distributions/vectorized.h>

namespace shardgrad {
using namespace prelude::statistics::exported;
}
