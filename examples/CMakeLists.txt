include(common/Example.cmake)

# Generated code takes twice as long to compile at -O3, and the tests' runs are short.
set(SHARDGRAD_EXAMPLE_FLAGS "" CACHE STRING "More compiler flags for the examples")
add_compile_options(${SHARDGRAD_EXAMPLE_FLAGS})

file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list IN LISTS lists)
  cmake_path(GET list PARENT_PATH folder)
  add_subdirectory("${folder}")
endforeach()
