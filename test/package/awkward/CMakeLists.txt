cmake_minimum_required(VERSION 3.25)
project(awkward CXX)

if(PROJECT_IS_TOP_LEVEL)
  find_package(shardgrad REQUIRED)
endif()

# Two headers of one name, and a source file that the generated one replaces.
add_executable(first first.cpp cube.cpp)
shardgrad_differentiate(first a/model.h b/model.h cube.cpp)
target_include_directories(first PRIVATE include)
target_compile_definitions(first PRIVATE "OFFSET=(1 + 1)")

# One of those headers again, with another definition, a tool option, and the other form of target_link_libraries.
add_executable(second second.cpp)
target_link_libraries(second m)
shardgrad_differentiate(second a/model.h OPTIONS --no-batch)
target_include_directories(second PRIVATE include)
target_compile_options(second PRIVATE -DOFFSET=10)
