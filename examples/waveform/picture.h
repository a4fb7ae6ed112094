#pragma once

#include <string>
#include <vector>

/// Writes two square fields of speeds side by side, as a PNG. A speed of 1 is white, and the colour deepens to blue at
/// `1 - range` and to red at `1 + range`.
void write_picture(const std::string& path, const std::vector<double>& left, const std::vector<double>& right,
                   std::size_t side, double range);
