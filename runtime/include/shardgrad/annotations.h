// The annotations mean something only to the tool. Any other compiler sees plain C++.
#pragma once

#ifdef SHARDGRAD_TOOL
#define SG_DIFFERENTIABLE [[clang::annotate("shardgrad.differentiable")]]
#define SG_WITH(...) [[clang::annotate("shardgrad.with:" #__VA_ARGS__)]]
#define SG_CONST [[clang::annotate("shardgrad.const")]]
#define SG_LOCAL [[clang::annotate("shardgrad.local")]]
#define SG_PULLBACK_OF(...) [[clang::annotate("shardgrad.pullback:" #__VA_ARGS__)]]
#define SG_PUSHFORWARD_OF(...) [[clang::annotate("shardgrad.pushforward:" #__VA_ARGS__)]]
// An attribute may not stand before a statement, but a switch with one label can.
#define SG_CHECKPOINT(...)                                                                                             \
  switch (::shardgrad::detail::checkpoint_marker(__VA_ARGS__))                                                         \
  default:
namespace shardgrad::detail {
int checkpoint_marker(unsigned long states = 0);
}
#else
#define SG_DIFFERENTIABLE
#define SG_WITH(...)
#define SG_CONST
#define SG_LOCAL
#define SG_PULLBACK_OF(...)
#define SG_PUSHFORWARD_OF(...)
// The budget counts as used, so that a variable for it draws no warning.
#define SG_CHECKPOINT(...) __VA_OPT__(switch (sizeof(__VA_ARGS__)) default:)
#endif
