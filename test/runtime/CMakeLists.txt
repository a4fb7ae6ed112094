find_package(GTest REQUIRED)

file(GLOB tests CONFIGURE_DEPENDS *_test.cpp)
add_executable(runtime_test main.cpp ${tests})
target_link_libraries(runtime_test PRIVATE shardgrad::runtime GTest::gtest)
# Optimising the tests would take far longer than it saves.
target_compile_options(runtime_test PRIVATE -O0)
set_target_properties(runtime_test PROPERTIES UNITY_BUILD ${SHARDGRAD_UNITY})
shardgrad_add_rank_tests(runtime $<TARGET_FILE:runtime_test> --gtest_brief=1)

# Each takes a number of ranks.
set(mpi_launcher "${MPIEXEC_EXECUTABLE}" ${MPIEXEC_NUMPROC_FLAG})
set(gloo_launcher $<TARGET_FILE:shardgrad-run> -n)
set(transports "")
if(SHARDGRAD_MPI)
  list(APPEND transports mpi)
endif()
if(SHARDGRAD_HAS_GLOO)
  list(APPEND transports gloo)
  # Without the slowest. test/transports/run has them all.
  add_test(NAME runtime.gloo COMMAND ${gloo_launcher} 3 $<TARGET_FILE:runtime_test> --gtest_brief=1
                                     --gtest_filter=-*Fuzzed*:*Damage*:Csv.*:Linalg.*:Maths.*:Contract.*)
  set_tests_properties(runtime.gloo PROPERTIES ENVIRONMENT OMP_WAIT_POLICY=passive TIMEOUT 900)
endif()

# The command must fail, promptly, and print what `pattern` matches.
function(add_failing_test name pattern)
  add_test(NAME fault.${name} COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/expect_failure" "${pattern}" ${ARGN})
  set_tests_properties(fault.${name} PROPERTIES ENVIRONMENT "${SHARDGRAD_MPI_ENVIRONMENT}" TIMEOUT 60)
endfunction()

function(add_fault_test fault ranks pattern)
  foreach(transport IN LISTS transports)
    add_failing_test(${transport}.${fault} "${pattern}" ${${transport}_launcher} ${ranks} $<TARGET_FILE:runtime_faults> ${fault})
  endforeach()
endfunction()

add_library(runtime_faults_code OBJECT faults.cpp)
target_link_libraries(runtime_faults_code PUBLIC shardgrad::runtime)
target_compile_definitions(runtime_faults_code PRIVATE SHARDGRAD_TEST_MPI=$<BOOL:${SHARDGRAD_MPI}>)
target_compile_options(runtime_faults_code PRIVATE -O0)
add_executable(runtime_faults)
target_link_libraries(runtime_faults PRIVATE runtime_faults_code)
add_failing_test(other_launcher "the launcher started 2 ranks, but (MPI sees only one|this build has no MPI)"
                 env PMI_SIZE=2 $<TARGET_FILE:runtime_faults>)
add_fault_test(no_context 2 "the launcher started 2 ranks, but there is no Context")
add_fault_test(returns_early 3 "rank 1 left its context while rank 2 went on to map_reduce")
add_fault_test(root_returns_before_tasks 3 "rank 0 left its context while rank 1 went on to pmap_reduce")
add_fault_test(throws 3 "caught: the disk is on fire.*rank 1 threw outside a body|rank 1 threw outside a body.*caught: the disk is on fire")
add_fault_test(throws_while_others_compute 3 "rank 1 threw outside a body and the others are still busy")
add_fault_test(throws_uncaught 3 "the disk is on fire")
add_fault_test(all_throw 3 "(caught: the disk is on fire.*){3}")
add_fault_test(is_killed 3 "signal 9")
add_fault_test(different_operations 2 "caught: .*rank 0 reached map_reduce while rank 1 reached gather")
foreach(fault one_never_rolls one_rolls_less one_rolls_further)
  add_fault_test(${fault} 3 "ranks . and . reached different operations, or different sizes")
endforeach()
add_fault_test(exits_early 3 "rank 1 called exit while rank 2 went on to map_reduce")
add_fault_test(exits_in_a_task 2 "called exit in a body")
foreach(transport IN LISTS transports)
  # Variables that are left over from another launcher must not mislead it.
  add_test(NAME fault.${transport}.all_exit
           COMMAND env RANK=7 WORLD_SIZE=5 ${${transport}_launcher} 2 $<TARGET_FILE:runtime_faults> all_exit)
  set_tests_properties(fault.${transport}.all_exit PROPERTIES ENVIRONMENT "${SHARDGRAD_MPI_ENVIRONMENT}" TIMEOUT 60)
endforeach()

if(SHARDGRAD_MPI)
  add_failing_test(throws_when_embedded "caught: the disk is on fire"
                   ${mpi_launcher} 2 $<TARGET_FILE:runtime_faults> throws_when_embedded)
  # The same program, but for its build ID.
  add_executable(runtime_other_build $<TARGET_OBJECTS:runtime_faults_code>)
  target_link_libraries(runtime_other_build PRIVATE shardgrad::runtime)
  target_link_options(runtime_other_build PRIVATE -Wl,--build-id=0x0123456789abcdef)
  add_failing_test(other_binary "ranks 0 and 1 run different binaries" ${mpi_launcher} 1 $<TARGET_FILE:runtime_faults>
                   : ${MPIEXEC_NUMPROC_FLAG} 1 $<TARGET_FILE:runtime_other_build>)

  add_executable(runtime_embedded embedded.cpp)
  target_link_libraries(runtime_embedded PRIVATE shardgrad::runtime)
  target_compile_options(runtime_embedded PRIVATE -O0)
  shardgrad_add_rank_tests(embedded $<TARGET_FILE:runtime_embedded>)

  # Enough ranks for several rounds of each collective, with some ranks sitting out.
  add_test(NAME runtime.7 COMMAND "${MPIEXEC_EXECUTABLE}" ${MPIEXEC_NUMPROC_FLAG} 7 $<TARGET_FILE:runtime_test>
                                  --gtest_brief=1 --gtest_filter=Modes/*:Reproducible.*:Messages.*:Disagreement.*)
  set_tests_properties(runtime.7 PROPERTIES ENVIRONMENT "${SHARDGRAD_MPI_ENVIRONMENT}" TIMEOUT 300)
endif()
