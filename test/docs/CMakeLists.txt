if(NOT TARGET shardgrad OR NOT SHARDGRAD_INSTALL OR NOT SHARDGRAD_MPI)
  return()
endif()

find_package(Python3 REQUIRED COMPONENTS Interpreter)
set(environment ${SHARDGRAD_MPI_ENVIRONMENT} "SHARDGRAD_BUILD=${PROJECT_BINARY_DIR}" "CXX=${CMAKE_CXX_COMPILER}"
                "SHARDGRAD_TOOL=$<TARGET_FILE:shardgrad>" "CLANG=${SHARDGRAD_LLVM_PREFIX}/bin/clang++")
foreach(case Programs Fragments Coverage)
  add_test(NAME docs.${case} COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/docs_test.py" ${case})
  set_tests_properties(docs.${case} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 600)
endforeach()
# Installing writes its manifest into the build folder.
set_tests_properties(docs.Programs PROPERTIES RESOURCE_LOCK install)
