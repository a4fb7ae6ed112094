if(NOT TARGET logistic)
  return()
endif()

# Each rank prints its exit status, which the patterns then check together with the output.
set(logistic sh "${CMAKE_CURRENT_SOURCE_DIR}/print_status.sh" $<TARGET_FILE:logistic>)

shardgrad_add_rank_tests(logistic.generated ${logistic} PRINTS "objective: 57755.49.*rows right .87.2%.*exit 0")
# The reference comes from Newton's method in NumPy.
shardgrad_add_rank_tests(logistic.file ${logistic} "${CMAKE_CURRENT_SOURCE_DIR}/patients.csv"
                         PRINTS "objective: 8.067530 .*accuracy: 23 of 24 .*time per gradient: .*exit 0")
shardgrad_add_rank_tests(logistic.malformed ${logistic} "${CMAKE_CURRENT_SOURCE_DIR}/malformed.csv"
                         PRINTS "malformed.csv: line 3, column 2 ..weight..: .heavy. is not a number\n.*exit 1")
shardgrad_add_rank_tests(logistic.missing ${logistic} absent.csv PRINTS "absent.csv: cannot open: .*exit 1")

set(cases Curve Pharmacokinetics Network Partitions Nuts Branches Waveform Recommender Catchment GaussianProcess)
set(rank_counts 1)
if(SHARDGRAD_MPI)
  list(APPEND cases ShallowWater)
  list(APPEND rank_counts 3)
  set(launcher "${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG}")
endif()
foreach(case IN LISTS cases)
  foreach(ranks IN LISTS rank_counts)
    string(TOLOWER "${case}.${ranks}" name)
    add_test(NAME ${name} COMMAND "${SHARDGRAD_NUMPY_PYTHON}" -B "${CMAKE_CURRENT_SOURCE_DIR}/examples_test.py" ${case})
    set(environment "EXAMPLES=${PROJECT_BINARY_DIR}/examples" "LAUNCHER=${launcher}" "RANKS=${ranks}")
    set_tests_properties(${name} PROPERTIES TIMEOUT 300 ENVIRONMENT "${SHARDGRAD_MPI_ENVIRONMENT};${environment}")
  endforeach()
endforeach()
