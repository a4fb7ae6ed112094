// The derivatives of special functions, against differences of the libraries' own values.
#include "functions.sg.h"

#include "differences.h"

#include <numbers>

namespace functions {
namespace {

constexpr double half_pi = std::numbers::pi / 2;

TEST(Special, Functions) {
  differences::check({STANDARD_FUNCTIONS(CHECKED_ROW) BOOST_FUNCTIONS(CHECKED_ROW)}, function, function_grad,
                     function_hvp);
}
TEST(Special, Distributions) {
  differences::check({DISTRIBUTIONS(CHECKED_ROW)}, distribution, distribution_grad, distribution_hvp);
}

} // namespace
} // namespace functions
