add_library(libraries_inner SHARED inner.cpp)
add_library(libraries_gain SHARED gain.cpp)
target_include_directories(libraries_gain PUBLIC .)
target_link_libraries(libraries_gain PRIVATE libraries_inner)
set_target_properties(libraries_gain libraries_inner PROPERTIES CXX_VISIBILITY_PRESET hidden)

add_library(libraries_shift INTERFACE)
target_sources(libraries_shift INTERFACE "${CMAKE_CURRENT_SOURCE_DIR}/shift.cpp")

add_library(libraries_objects OBJECT weighted.cpp)
target_link_libraries(libraries_objects PRIVATE libraries_shift)
target_precompile_headers(libraries_objects PRIVATE parts.h)
set_target_properties(libraries_objects PROPERTIES UNITY_BUILD ON CXX_STANDARD 17)
