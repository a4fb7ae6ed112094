file(GLOB sources CONFIGURE_DEPENDS src/*/*.cpp)
if(SHARDGRAD_MPI)
  list(FILTER sources EXCLUDE REGEX "/transport/no_mpi\\.cpp$")
else()
  list(FILTER sources EXCLUDE REGEX "/transport/mpi\\.cpp$|/src/messages/")
endif()
if(SHARDGRAD_HAS_GLOO)
  file(GLOB gloo_sources CONFIGURE_DEPENDS src/transport/gloo/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/transport/no_gloo\\.cpp$")
  list(APPEND sources ${gloo_sources})
endif()

add_library(shardgrad_runtime STATIC ${sources})
add_library(shardgrad::runtime ALIAS shardgrad_runtime)
set_target_properties(shardgrad_runtime PROPERTIES EXPORT_NAME runtime POSITION_INDEPENDENT_CODE ON)
target_compile_features(shardgrad_runtime PUBLIC cxx_std_20)
target_include_directories(shardgrad_runtime PUBLIC "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>" PRIVATE src)

# Most of the time goes to the standard headers, so each folder is compiled as one file.
set_target_properties(shardgrad_runtime PROPERTIES UNITY_BUILD ${SHARDGRAD_UNITY} UNITY_BUILD_MODE GROUP)
foreach(source IN LISTS sources)
  cmake_path(GET source PARENT_PATH folder)
  cmake_path(GET folder FILENAME group)
  set_source_files_properties("${source}" PROPERTIES UNITY_GROUP ${group})
endforeach()

# Apart, so that the linker can take another in place of one, as when the wheel finds MPI or Gloo.
set_source_files_properties(src/transport/mpi.cpp src/transport/no_mpi.cpp src/transport/no_gloo.cpp
                            PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_compile_definitions(shardgrad_runtime PRIVATE SHARDGRAD_VERSION="${PROJECT_VERSION}")

# The library calls the OpenMP runtime of the compiler that built it, whichever compiler the program uses.
find_package(OpenMP REQUIRED COMPONENTS CXX)
separate_arguments(openmp_flags NATIVE_COMMAND "${OpenMP_CXX_FLAGS}")
target_compile_options(shardgrad_runtime PRIVATE ${openmp_flags})
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # By name, since its path holds GCC's version. Clang searches GCC's folders too.
  target_link_libraries(shardgrad_runtime PRIVATE gomp)
else()
  target_link_libraries(shardgrad_runtime PRIVATE ${OpenMP_CXX_LIBRARIES})
endif()
find_package(Threads REQUIRED)
target_link_libraries(shardgrad_runtime PRIVATE Threads::Threads ${CMAKE_DL_LIBS})

if(SHARDGRAD_MPI)
  find_package(MPI REQUIRED COMPONENTS CXX)
  # Public only for the sake of <shardgrad/mpi.h>.
  target_link_libraries(shardgrad_runtime PUBLIC MPI::MPI_CXX)
  target_compile_definitions(shardgrad_runtime PUBLIC OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
endif()

if(SHARDGRAD_HAS_GLOO)
  target_include_directories(shardgrad_runtime SYSTEM PRIVATE "${SHARDGRAD_GLOO_INCLUDE_DIR}" "${SHARDGRAD_EVENT_INCLUDE_DIR}")
  target_link_libraries(shardgrad_runtime PRIVATE ${SHARDGRAD_GLOO_LIBRARIES})
endif()

find_library(SHARDGRAD_MVEC_LIBRARY mvec)
mark_as_advanced(SHARDGRAD_MVEC_LIBRARY)
if(SHARDGRAD_MVEC_LIBRARY)
  target_link_libraries(shardgrad_runtime PUBLIC mvec)
endif()

# The same libraries as flags, for those who link without CMake. zlib's own name needs no development package.
get_target_property(named shardgrad_runtime LINK_LIBRARIES)
list(FILTER named EXCLUDE REGEX "::")
list(TRANSFORM named PREPEND -l REGEX "^[^/-]")
set(SHARDGRAD_NAMED_LIBRARIES ${named} PARENT_SCOPE)
if(SHARDGRAD_MPI)
  list(APPEND named ${MPI_CXX_LIBRARIES})
endif()
set(SHARDGRAD_LINK_FLAGS ${named} -l:libz.so.1 -pthread PARENT_SCOPE)
