// Linux's control groups, through which a container or a scheduler limits a process.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace shardgrad::detail {

/// The number that follows the word `label` in a file. With no label, the number that the file starts with.
std::optional<std::size_t> number_in(const std::string& path, std::string_view label = "");

/// The folders of this process's groups and of their ancestors, whose limits apply too: those of version 2, and those
/// of version 1 for `controller`. `root` is put before /proc and /sys.
std::vector<std::string> control_groups(const std::string& controller, const std::string& root);

/// How many cores' worth of time the tightest group allows. Infinite without a quota.
double cpu_quota(const std::string& root = "");

} // namespace shardgrad::detail
