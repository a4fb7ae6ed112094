find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)

add_library(transports_worker_code OBJECT worker.cpp)
target_link_libraries(transports_worker_code PUBLIC shardgrad::runtime)
target_compile_options(transports_worker_code PRIVATE -O0)
foreach(program worker other_build)
  add_executable(transports_${program})
  target_link_libraries(transports_${program} PRIVATE transports_worker_code)
endforeach()
target_link_options(transports_other_build PRIVATE -Wl,--build-id=0x0123456789abcdef)

# What a build without a transport has in its place. Linked first, it keeps the real one out.
foreach(transport mpi gloo)
  add_executable(transports_without_${transport} "${PROJECT_SOURCE_DIR}/runtime/src/transport/no_${transport}.cpp")
  target_include_directories(transports_without_${transport} PRIVATE "${PROJECT_SOURCE_DIR}/runtime/src")
  target_link_libraries(transports_without_${transport} PRIVATE transports_worker_code)
endforeach()

set(environment ${SHARDGRAD_MPI_ENVIRONMENT} "SHARDGRAD_RUN=$<TARGET_FILE:shardgrad-run>"
                "WORKER=$<TARGET_FILE:transports_worker>" "OTHER_BUILD=$<TARGET_FILE:transports_other_build>")
function(add_job_test name script)
  add_test(NAME transports.${name} COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/${script}" ${ARGN})
  set_tests_properties(transports.${name} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 300 SKIP_RETURN_CODE 77)
endfunction()

add_job_test(launcher launcher_test.py)
if(SHARDGRAD_HAS_GLOO)
  add_job_test(gloo gloo_test.py)
  add_test(NAME transports.without_mpi COMMAND shardgrad-run -n 2 $<TARGET_FILE:transports_without_mpi>)
  set_tests_properties(transports.without_mpi PROPERTIES PASS_REGULAR_EXPRESSION "rank 1 of 2 got 4950")
endif()
if(SHARDGRAD_MPI)
  add_test(NAME transports.without_gloo COMMAND "${MPIEXEC_EXECUTABLE}" ${MPIEXEC_NUMPROC_FLAG} 2
                                                $<TARGET_FILE:transports_without_gloo>)
  set_tests_properties(transports.without_gloo PROPERTIES PASS_REGULAR_EXPRESSION "rank 1 of 2 got 4950"
                                                          ENVIRONMENT "${SHARDGRAD_MPI_ENVIRONMENT}")
endif()
if(TARGET runtime_test)
  list(APPEND environment "RUNTIME_TEST=$<TARGET_FILE:runtime_test>")
  if(SHARDGRAD_HAS_GLOO)
    add_job_test(network.gloo network_test.py Gloo)
  endif()
  # It needs Open MPI's own options.
  if(SHARDGRAD_MPI AND MPI_CXX_LIBRARIES MATCHES "openmpi")
    add_job_test(network.mpi network_test.py Mpi)
    set_tests_properties(transports.network.mpi PROPERTIES PROCESSORS 2)
  endif()
endif()

# Not a test: test/transports/run times it.
if(SHARDGRAD_MPI AND SHARDGRAD_HAS_GLOO)
  add_executable(transports_all_reduce EXCLUDE_FROM_ALL all_reduce.cpp)
  target_include_directories(transports_all_reduce SYSTEM PRIVATE "${SHARDGRAD_GLOO_INCLUDE_DIR}")
  target_link_libraries(transports_all_reduce PRIVATE shardgrad::runtime)
endif()
