# What the tests and the examples' tests share.
file(STRINGS "${CMAKE_CURRENT_LIST_DIR}/mpi.env" SHARDGRAD_MPI_ENVIRONMENT REGEX "^[A-Z]")
if(SHARDGRAD_MPI)
  find_package(MPI REQUIRED COMPONENTS CXX)
endif()

# The first Python on the PATH need not be the one that the system's NumPy belongs to.
function(has_numpy result python)
  execute_process(COMMAND "${python}" -c "import numpy" RESULT_VARIABLE failed ERROR_QUIET)
  if(failed)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()
find_program(SHARDGRAD_NUMPY_PYTHON python3 VALIDATOR has_numpy REQUIRED)

# shardgrad_add_rank_tests(NAME COMMAND... [PRINTS regex])
#
# Adds the tests NAME.1, NAME.2 and NAME.3, which run COMMAND on that many ranks. Without MPI there is only the first.
# With PRINTS, the output decides whether a test passes, instead of the exit status.
function(shardgrad_add_rank_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" PRINTS "")
  foreach(ranks 1 2 3)
    if(SHARDGRAD_MPI)
      add_test(NAME ${name}.${ranks} COMMAND "${MPIEXEC_EXECUTABLE}" ${MPIEXEC_NUMPROC_FLAG} ${ranks}
                                             ${arg_UNPARSED_ARGUMENTS})
    elseif(ranks EQUAL 1)
      add_test(NAME ${name}.${ranks} COMMAND ${arg_UNPARSED_ARGUMENTS})
    else()
      break()
    endif()
    # Ranks that yield while they wait hardly run beside a busy test, so CTest must count their processors.
    set_tests_properties(${name}.${ranks} PROPERTIES ENVIRONMENT "${SHARDGRAD_MPI_ENVIRONMENT}" TIMEOUT 900
                                                     PROCESSORS ${ranks})
    if(arg_PRINTS)
      set_property(TEST ${name}.${ranks} PROPERTY PASS_REGULAR_EXPRESSION "${arg_PRINTS}")
    endif()
  endforeach()
endfunction()

# Has this folder's kernels compiled, with any further flags, for the stand-in in test/gpu/stand_in. Tests that run
# them need SHARDGRAD_STAND_IN in their environment.
macro(shardgrad_use_stand_in)
  set(SHARDGRAD_NVCC "${PROJECT_SOURCE_DIR}/test/gpu/stand_in/nvcc")
  set(SHARDGRAD_CUDART cuda_stand_in)
  string(JOIN " " SHARDGRAD_CUDA_FLAGS "'-ccbin=${CMAKE_CXX_COMPILER}'" ${ARGN})
endmacro()
set(SHARDGRAD_STAND_IN SG_DEVICE=cuda "LD_LIBRARY_PATH=${PROJECT_BINARY_DIR}/test/gpu/stand_in")
