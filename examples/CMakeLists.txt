include(common/Example.cmake)

file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
# Left to test/python, so that the C++ examples need no Python.
list(REMOVE_ITEM lists "${CMAKE_CURRENT_SOURCE_DIR}/python/CMakeLists.txt")
foreach(list IN LISTS lists)
  cmake_path(GET list PARENT_PATH folder)
  add_subdirectory("${folder}")
endforeach()
