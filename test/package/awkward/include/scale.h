#pragma once

inline constexpr double scale = 3;
