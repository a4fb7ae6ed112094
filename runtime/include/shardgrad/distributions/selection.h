// `?:`, `&&` and `||` with every operand computed first. The tool moves out of a body only what is under no branch, so
// these are used wherever an operand could depend on shared parameters alone. What is not chosen may be NaN.
#pragma once

namespace shardgrad::prelude::statistics {

inline double choose(bool condition, double if_true, double if_false) { return condition ? if_true : if_false; }
inline bool both(bool first, bool second) { return first && second; }
inline bool either(bool first, bool second) { return first || second; }

} // namespace shardgrad::prelude::statistics
