if(NOT TARGET shardgrad OR NOT SHARDGRAD_INSTALL OR NOT SHARDGRAD_MPI)
  return()
endif()

# Also built here, with the tool that is not installed yet. That lets the linter see them too.
add_compile_options(-O0)
add_subdirectory(simple)
add_subdirectory(awkward)
add_test(NAME package.InTree COMMAND first)
set_tests_properties(package.InTree PROPERTIES PASS_REGULAR_EXPRESSION "^5 4 12 8\n")
add_subdirectory(settings)
add_test(NAME package.Settings COMMAND settings)
set_tests_properties(package.Settings PROPERTIES PASS_REGULAR_EXPRESSION "^214 0 35\n")

add_subdirectory(libraries)
add_test(NAME package.Libraries COMMAND libraries)
set_tests_properties(package.Libraries PROPERTIES PASS_REGULAR_EXPRESSION "^8 3 24 9 6 12 20 13 16 after 2 1\n")
add_test(NAME package.Siblings COMMAND libraries_second)
set_tests_properties(package.Siblings PROPERTIES PASS_REGULAR_EXPRESSION "^18.5 10 after 1\n")

find_package(Python3 REQUIRED COMPONENTS Interpreter)
set(environment ${SHARDGRAD_MPI_ENVIRONMENT} "SHARDGRAD_BUILD=${PROJECT_BINARY_DIR}" "CXX=${CMAKE_CXX_COMPILER}"
                "SHARDGRAD_TOOL=$<TARGET_FILE:shardgrad>" "SHARDGRAD_GLOO=${SHARDGRAD_HAS_GLOO}"
                "CLANG=${SHARDGRAD_LLVM_PREFIX}/bin/clang++")
foreach(case Makefiles Prefix Tarball Debian Subproject Wheel)
  add_test(NAME package.${case} COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/package_test.py" ${case})
  # Installing and packing write their manifests into the build folder.
  set_tests_properties(package.${case} PROPERTIES ENVIRONMENT "${environment}" RESOURCE_LOCK install TIMEOUT 600)
endforeach()
set_tests_properties(package.Subproject package.Wheel PROPERTIES RESOURCE_LOCK "")
set_target_properties(shardgrad_standalone PROPERTIES EXCLUDE_FROM_ALL OFF)
