#include "Emit/Names.h"

#include <llvm/ADT/StringExtras.h>

namespace sgc {

Names::Names() {
  llvm::SmallVector<llvm::StringRef> reserved;
  llvm::SplitString(
      "own_elements retain_objects Order Pool dense_copy extract insert lane_numbers locate pool sparse_copy "
      "N Cleanup Lanes Rewind Scratch Strided Tape Tiles Worker Zero add_to address address_of any apply_fused "
      "apply_rule as convert digamma displace gather lane_max lane_sum load load_if mul_or_zero native_lanes "
      "new_array offset_by operator own_copy own_lanes plan_locally record_rule retain run_adjoint run_stage "
      "contract gather_adjacent scatter scatter_add scatter_add_adjacent select shardgrad std stderr stdout store "
      "store_if tape tiles total_of after_last_step allocate_state before_saved_step before_step begin_reverse "
      "end_reverse release_state restore_before restored shadow_of_state start_checkpoints transpose_rule trigamma "
      "wide WideSums worker Fill Stage Schedule count_shard fetch_below map_terms masked_product sum_of_terms",
      reserved);
#define MATH(name, ...) reserved.push_back(#name);
#include "IR/Math.def"
  global.insert(reserved.begin(), reserved.end());
}

std::string Names::fresh(llvm::StringRef wanted) {
  std::string name = wanted.empty() ? "t0" : wanted.str();
  while (global.contains(name) || !local.insert(name).second)
    name =
        (wanted.empty() ? "t" : wanted.str() + (wanted.ends_with("_") ? "" : "_")) + std::to_string(++suffixes[wanted]);
  return name;
}

const std::string& Names::of(const Value* value) {
  std::string& name = names[value];
  if (name.empty()) name = fresh(value->name);
  return name;
}

const std::string& Names::of(const Function* function) {
  std::string& name = names[function];
  if (name.empty()) {
    const llvm::StringRef stem = llvm::StringRef(function->name).split('.').first;
    name = fresh(stem.ends_with("_forward") || stem.ends_with("_backward") || stem.ends_with("_tangent")
                     ? stem.str()
                     : stem.str() + "_plain");
    global.insert(name);
  }
  return name;
}

void Names::share(const Value* value, const Value* with) { names[value] = of(with); }

void Names::forgetVariables() {
  local.clear();
  suffixes.clear();
}

} // namespace sgc
