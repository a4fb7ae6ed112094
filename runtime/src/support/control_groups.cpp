#include "support/control_groups.h"

#include <algorithm>
#include <fstream>
#include <iterator>
#include <limits>
#include <sstream>

namespace shardgrad::detail {
namespace {

bool lists(const std::string& names, const std::string& name) {
  return (',' + names + ',').find(',' + name + ',') != std::string::npos;
}

// Version 2 has no controller's name. A container may see only its own part of the tree, mounted in the usual place.
void add_ancestry(std::vector<std::string>& folders, const std::string& root, const std::string& controller,
                  std::string group) {
  std::string mount = controller.empty() ? "/sys/fs/cgroup" : "/sys/fs/cgroup/" + controller;
  std::ifstream mounts(root + "/proc/self/mountinfo");
  for (std::string line; std::getline(mounts, line);) {
    std::istringstream words(line);
    const std::vector<std::string> fields{std::istream_iterator<std::string>(words), {}};
    if (fields.size() < 10) continue;
    const std::string &type = fields[fields.size() - 3], part = fields[3] == "/" ? "" : fields[3];
    if (controller.empty() ? type != "cgroup2" : type != "cgroup" || !lists(fields.back(), controller)) continue;
    if (!(group + '/').starts_with(part + '/')) continue;
    mount = fields[4];
    group.erase(0, part.size());
    break;
  }
  for (mount.insert(0, root);; group.erase(group.rfind('/'))) {
    folders.push_back(mount + group);
    if (!group.starts_with('/')) return;
  }
}

} // namespace

std::optional<std::size_t> number_in(const std::string& path, std::string_view label) {
  std::ifstream file(path);
  for (std::string word; !label.empty() && file >> word && word != label;) continue;
  std::size_t number = 0;
  return file >> number ? std::optional(number) : std::nullopt;
}

std::vector<std::string> control_groups(const std::string& controller, const std::string& root) {
  std::vector<std::string> folders;
  std::ifstream groups(root + "/proc/self/cgroup");
  for (std::string number, controllers, group;
       std::getline(groups, number, ':') && std::getline(groups, controllers, ':') && std::getline(groups, group);)
    if (controllers.empty() || lists(controllers, controller))
      add_ancestry(folders, root, controllers.empty() ? "" : controller, group);
  return folders;
}

double cpu_quota(const std::string& root) {
  double cores = std::numeric_limits<double>::infinity();
  for (const std::string& folder : control_groups("cpu", root)) {
    double quota = 0, period = 0; // No quota is "max" in version 2, and -1 in version 1.
    std::ifstream(folder + "/cpu.max") >> quota >> period;
    std::ifstream(folder + "/cpu.cfs_quota_us") >> quota;
    std::ifstream(folder + "/cpu.cfs_period_us") >> period;
    if (quota > 0 && period > 0) cores = std::min(cores, quota / period);
  }
  return cores;
}

} // namespace shardgrad::detail
