// What generated code checks its assumptions with. It is read while the user's macros are live and must leave them as
// they are, so it includes and declares nothing.
#pragma once

#define SG_AS_TEXT(...) #__VA_ARGS__
#define SG_SAME_TEXT(a, b) (__builtin_strcmp(SG_AS_TEXT(a), SG_AS_TEXT(b)) == 0)

#ifdef __clang__
#define SG_QUIET_ASSUMPTIONS _Pragma("clang diagnostic ignored \"-Weverything\"")
#else
#define SG_QUIET_ASSUMPTIONS                                                                                           \
  _Pragma("GCC diagnostic ignored \"-Winvalid-offsetof\"") _Pragma("GCC diagnostic ignored \"-Wfloat-equal\"")         \
      _Pragma("GCC diagnostic ignored \"-Wdeprecated-declarations\"")                                                  \
          _Pragma("GCC diagnostic ignored \"-Wignored-attributes\"")                                                   \
              _Pragma("GCC diagnostic ignored \"-Wsign-compare\"")                                                     \
                  _Pragma("GCC diagnostic ignored \"-Wtautological-compare\"")                                         \
                      _Pragma("GCC diagnostic ignored \"-Wold-style-cast\"")
#endif
#define SG_BEGIN_ASSUMPTIONS _Pragma("GCC diagnostic push") SG_QUIET_ASSUMPTIONS
#define SG_END_ASSUMPTIONS _Pragma("GCC diagnostic pop")
