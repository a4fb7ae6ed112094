if(NOT TARGET shardgrad OR NOT SHARDGRAD_INSTALL OR NOT SHARDGRAD_MPI)
  return()
endif()

# Never built here: this puts the projects' sources in the compilation database, for the linter.
add_subdirectory(simple EXCLUDE_FROM_ALL)
add_subdirectory(awkward EXCLUDE_FROM_ALL)

find_package(Python3 REQUIRED COMPONENTS Interpreter)
set(environment ${SHARDGRAD_MPI_ENVIRONMENT} "SHARDGRAD_BUILD=${PROJECT_BINARY_DIR}" "CXX=${CMAKE_CXX_COMPILER}"
                "SHARDGRAD_TOOL=$<TARGET_FILE:shardgrad>")
foreach(case Prefix Tarball Debian Subproject)
  add_test(NAME package.${case} COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/package_test.py" ${case})
  # Installing and packing write their manifests into the build folder.
  set_tests_properties(package.${case} PROPERTIES ENVIRONMENT "${environment}" RESOURCE_LOCK install TIMEOUT 600)
endforeach()
set_tests_properties(package.Subproject PROPERTIES RESOURCE_LOCK "")
