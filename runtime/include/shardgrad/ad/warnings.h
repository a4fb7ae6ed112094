#pragma once

// Generated code spells out what the standard library does inside its own headers, where these warnings are off.
// It compares as the user's code did, which has been warned about already.
#ifdef __clang__
#define SG_QUIET_GENERATED                                                                                             \
  _Pragma("GCC diagnostic ignored \"-Wunused-but-set-variable\"")                                                      \
      _Pragma("GCC diagnostic ignored \"-Wtautological-compare\"")
#else
#define SG_QUIET_GENERATED                                                                                             \
  _Pragma("GCC diagnostic ignored \"-Wmaybe-uninitialized\"") _Pragma("GCC diagnostic ignored \"-Warray-bounds\"")     \
      _Pragma("GCC diagnostic ignored \"-Wstringop-overflow\"") _Pragma("GCC diagnostic ignored \"-Wuse-after-free\"") \
          _Pragma("GCC diagnostic ignored \"-Wfree-nonheap-object\"")                                                  \
              _Pragma("GCC diagnostic ignored \"-Wtype-limits\"")                                                      \
                  _Pragma("GCC diagnostic ignored \"-Wtautological-compare\"")                                         \
                      _Pragma("GCC diagnostic ignored \"-Waggressive-loop-optimizations\"")                            \
                          _Pragma("GCC diagnostic ignored \"-Wunused-but-set-variable\"")
#endif

// Where g++ 12 splits a loop that reads two arrays and clears them, it may clear one before it has read it.
#if defined(__clang__) || defined(__CUDACC__)
#define SG_KEEP_LOOPS_WHOLE
#define SG_RESTORE_OPTIONS
#else
#define SG_KEEP_LOOPS_WHOLE                                                                                            \
  _Pragma("GCC push_options") _Pragma("GCC optimize(\"no-tree-loop-distribution\")")                                   \
      _Pragma("GCC optimize(\"no-tree-loop-distribute-patterns\")")
#define SG_RESTORE_OPTIONS _Pragma("GCC pop_options")
#endif

#define SG_BEGIN_GENERATED                                                                                             \
  _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Wformat-security\"")                               \
      _Pragma("GCC diagnostic ignored \"-Wunused-result\"") _Pragma("GCC diagnostic ignored \"-Wshadow\"")             \
          SG_QUIET_GENERATED SG_KEEP_LOOPS_WHOLE
#define SG_END_GENERATED SG_RESTORE_OPTIONS _Pragma("GCC diagnostic pop")
