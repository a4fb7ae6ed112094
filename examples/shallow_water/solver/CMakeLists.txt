find_package(MPI REQUIRED COMPONENTS CXX)
find_package(OpenMP REQUIRED COMPONENTS CXX)

add_library(flow STATIC grid.cpp water.cpp)
target_include_directories(flow PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(flow PUBLIC MPI::MPI_CXX PRIVATE OpenMP::OpenMP_CXX)
target_compile_options(flow PRIVATE -fno-math-errno $<$<BOOL:${HAS_MARCH_NATIVE}>:-march=native>)
