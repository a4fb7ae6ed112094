if(NOT TARGET shardgrad)
  return()
endif()
find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)
find_package(OpenMP REQUIRED COMPONENTS CXX)

# check.py compiles for itself, so that it can split a batch that fails.
set(libraries $<TARGET_FILE:shardgrad_runtime> ${OpenMP_CXX_LIBRARIES} ${MPI_CXX_LIBRARIES} ${SHARDGRAD_GLOO_LIBRARIES})
if(SHARDGRAD_MVEC_LIBRARY)
  list(APPEND libraries "${SHARDGRAD_MVEC_LIBRARY}")
endif()
list(JOIN libraries "' '" libraries)

add_test(NAME random COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/check.py"
         --tool $<TARGET_FILE:shardgrad> --folder "${CMAKE_CURRENT_BINARY_DIR}/programs"
         --compiler "'${CMAKE_CXX_COMPILER}' '-I${PROJECT_SOURCE_DIR}/runtime/include'" --libraries "'${libraries}'"
         --count 12 --second-order)
# Among them is a Hessian-vector product through an object whose reals cannot be told from its pointers.
add_test(NAME random.indices COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/check.py"
         --tool $<TARGET_FILE:shardgrad> --folder "${CMAKE_CURRENT_BINARY_DIR}/indices"
         --compiler "'${SHARDGRAD_LLVM_PREFIX}/bin/clang++' '-I${PROJECT_SOURCE_DIR}/runtime/include'"
         --libraries "'${libraries}'" --seed 7147 --count 3 --second-order --options=--check-indices)
add_test(NAME random.arrays COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/check.py"
         --tool $<TARGET_FILE:shardgrad> --folder "${CMAKE_CURRENT_BINARY_DIR}/arrays"
         --compiler "'${SHARDGRAD_LLVM_PREFIX}/bin/clang++' '-I${PROJECT_SOURCE_DIR}/runtime/include'"
         --libraries "'${libraries}'" --count 15 --arrays --options=--eager)
# Its Hessian-vector product adds to zeroed memory in a stage that runs again.
add_test(NAME random.recomputed COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/check.py"
         --tool $<TARGET_FILE:shardgrad> --folder "${CMAKE_CURRENT_BINARY_DIR}/recomputed"
         --compiler "'${SHARDGRAD_LLVM_PREFIX}/bin/clang++' '-I${PROJECT_SOURCE_DIR}/runtime/include'"
         --libraries "'${libraries}'" --seed 7202 --count 1 --arrays --second-order)
set_tests_properties(random random.arrays PROPERTIES TIMEOUT 900)

# Clang compiles with the sanitizers in a fraction of GCC's time.
set(settings 1x1 1x2 1x2:cuda)
if(SHARDGRAD_MPI)
  list(APPEND settings 3x1/3 2x1/5:cuda)
endif()
add_test(NAME random.distributed COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/check_distributed.py"
         --tool $<TARGET_FILE:shardgrad> --folder "${CMAKE_CURRENT_BINARY_DIR}/distributed"
         --compiler "'${SHARDGRAD_LLVM_PREFIX}/bin/clang++' '-I${PROJECT_SOURCE_DIR}/runtime/include'"
         --libraries "'${libraries}' '$<TARGET_FILE:cuda_stand_in>'" --options=--cuda
         --launcher "'${MPIEXEC_EXECUTABLE}' ${MPIEXEC_NUMPROC_FLAG}" --count 20 --second-order --on ${settings})
set_tests_properties(random.distributed PROPERTIES ENVIRONMENT "${SHARDGRAD_MPI_ENVIRONMENT};${SHARDGRAD_STAND_IN}"
                                                   TIMEOUT 900 PROCESSORS 3)
