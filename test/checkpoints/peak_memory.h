#pragma once

#include <cstddef>
#include <functional>

inline constexpr std::size_t cells = 600;

/// `run(steps)` has a state of at least `cells` reals. Sixty more steps must take less heap than thirty more states.
void expect_bounded(const std::function<void(int)>& run);
