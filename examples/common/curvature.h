// Linear algebra on a Hessian, or on the normal equations of a least-squares fit. Each function throws unless that is
// positive definite.
#pragma once

#include <shardgrad/data/matrix.h>

#include <vector>

std::vector<double> solve(const shardgrad::Matrix& curvature, const std::vector<double>& right);

/// The square roots of the inverse's diagonal.
std::vector<double> standard_errors(const shardgrad::Matrix& curvature);
