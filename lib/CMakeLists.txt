# Clang's package takes no range of versions, and with none Debian's search would find a broken Clang 14.
foreach(major 19 22)
  if(NOT Clang_DIR)
    find_package(Clang ${major}.1 QUIET CONFIG PATHS /usr/lib/llvm-${major})
  endif()
endforeach()
if(NOT Clang_DIR)
  message(FATAL_ERROR "The tool needs Clang and LLVM 19 or 22. On Debian, install libclang-19-dev, "
                      "libclang-cpp19-dev and llvm-19-dev. Otherwise set Clang_DIR to the folder of ClangConfig.cmake, "
                      "or build the runtime alone with -DSHARDGRAD_TOOL=OFF.")
endif()
find_package(Clang REQUIRED CONFIG)
set(SHARDGRAD_LLVM_PREFIX "${LLVM_INSTALL_PREFIX}" CACHE INTERNAL "Where the tests find lit and FileCheck")
set(SHARDGRAD_LLVM_MAJOR ${LLVM_VERSION_MAJOR} CACHE INTERNAL "")
set(SHARDGRAD_LLVM_LIBRARIES "${LLVM_LIBRARY_DIR}" CACHE INTERNAL "")
set(SHARDGRAD_CLANG_RESOURCES "${LLVM_LIBRARY_DIR}/clang/${LLVM_VERSION_MAJOR}" CACHE INTERNAL "")

# Everything but the frontend, which alone includes Clang.
# The parser needs every op, even one that no pass names, so these are objects and not an archive.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS IR/*.cpp Ops/*.cpp Analysis/*.cpp Transforms/*.cpp Link/*.cpp AD/*.cpp
     Target/*.cpp)
add_library(shardgrad_passes OBJECT ${sources} Driver/InnerDerivatives.cpp Driver/Passes.cpp Driver/Pipeline.cpp
            Driver/Preparation.cpp)
target_include_directories(shardgrad_passes PUBLIC .)
target_include_directories(shardgrad_passes SYSTEM PUBLIC ${LLVM_INCLUDE_DIRS})
target_compile_options(shardgrad_passes PUBLIC -Wno-missing-field-initializers)
target_link_libraries(shardgrad_passes PUBLIC LLVM)
# More would only slow the build.
target_compile_options(shardgrad_passes PRIVATE $<$<CONFIG:Release>:-O2>)

# The prelude travels inside the tool.
set(embedded "")
file(GLOB prelude CONFIGURE_DEPENDS Frontend/prelude/*.h)
foreach(path IN LISTS prelude)
  cmake_path(GET path FILENAME name)
  file(READ "${path}" text)
  string(APPEND embedded "{\"${name}\", R\"prelude(${text})prelude\"},\n")
endforeach()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${prelude})
file(CONFIGURE OUTPUT PreludeFiles.inc CONTENT "@embedded@" @ONLY)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS Frontend/*.cpp Project/*.cpp)
add_library(shardgrad_frontend STATIC ${sources} Driver/Driver.cpp)
target_include_directories(shardgrad_frontend PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_include_directories(shardgrad_frontend SYSTEM PRIVATE ${CLANG_INCLUDE_DIRS})
target_link_libraries(shardgrad_frontend PUBLIC shardgrad_passes PRIVATE clang-cpp)
# A run spends its time in Clang's parser and in the passes, so optimising this harder only slows the build.
target_compile_options(shardgrad_frontend PRIVATE $<$<CONFIG:Release>:-O1>)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # GCC sees a null `this` in Clang's own inline code.
  target_compile_options(shardgrad_frontend PRIVATE -Wno-nonnull)
endif()

# Most of the time goes to parsing LLVM's and Clang's headers.
set_target_properties(shardgrad_passes shardgrad_frontend PROPERTIES UNITY_BUILD ${SHARDGRAD_UNITY} UNITY_BUILD_BATCH_SIZE 28)
if(NOT SHARDGRAD_UNITY)
  target_precompile_headers(shardgrad_frontend PRIVATE <clang/Sema/Sema.h> <clang/AST/ExprCXX.h>)
  target_precompile_headers(shardgrad_passes PRIVATE <llvm/ADT/DenseMap.h> <llvm/ADT/STLExtras.h> <llvm/ADT/StringSet.h> <deque>)
endif()
