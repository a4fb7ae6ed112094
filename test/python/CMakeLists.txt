if(NOT TARGET shardgrad OR NOT SHARDGRAD_INSTALL)
  return()
endif()

set(Python_EXECUTABLE "${SHARDGRAD_NUMPY_PYTHON}")
include(Modules.cmake)

# The SciPy example runs with the package that an installed prefix puts beside a module.
set(prefix "${CMAKE_CURRENT_BINARY_DIR}/installed prefix")
set(built "${CMAKE_CURRENT_BINARY_DIR}/built module")
add_test(NAME python.install COMMAND "${CMAKE_COMMAND}" --install "${PROJECT_BINARY_DIR}" --prefix "${prefix}")
add_test(NAME python.build COMMAND "${CMAKE_CTEST_COMMAND}" --build-and-test "${CMAKE_CURRENT_SOURCE_DIR}/installed"
                 "${built}" --build-generator "${CMAKE_GENERATOR}" --build-noclean
                 --build-options "-DCMAKE_PREFIX_PATH=${prefix}" "-DPython_EXECUTABLE=${Python_EXECUTABLE}"
                                 "-DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}")
set_tests_properties(python.install PROPERTIES FIXTURES_SETUP python_prefix RESOURCE_LOCK install)
set_tests_properties(python.build PROPERTIES FIXTURES_REQUIRED python_prefix FIXTURES_SETUP python_module)

set(environment "PYTHONPATH=${CMAKE_CURRENT_BINARY_DIR}" PYTHONDONTWRITEBYTECODE=1
                "SHARDGRAD_CACHE=${CMAKE_CURRENT_BINARY_DIR}/cache")
if(SHARDGRAD_MPI)
  list(APPEND environment "LAUNCHER=${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG}")
endif()
set(python "${CMAKE_COMMAND}" -E env ${environment} "${Python_EXECUTABLE}")

shardgrad_add_rank_tests(python.calls ${python} "${CMAKE_CURRENT_SOURCE_DIR}/calls_test.py")
foreach(name compile forms jobs)
  add_test(NAME python.${name} COMMAND ${python} "${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.py")
  set_tests_properties(python.${name} PROPERTIES ENVIRONMENT "${SHARDGRAD_MPI_ENVIRONMENT}" TIMEOUT 300)
endforeach()
if(SHARDGRAD_HAS_GLOO)
  add_test(NAME python.gloo COMMAND "${CMAKE_COMMAND}" -E env ${environment} "LAUNCHER=$<TARGET_FILE:shardgrad-run> -n"
                                    "${Python_EXECUTABLE}" "${CMAKE_CURRENT_SOURCE_DIR}/jobs_test.py" Driver Forks)
endif()
add_test(NAME python.scipy COMMAND "${CMAKE_COMMAND}" -E env ${environment} "PYTHONPATH=${built}" "${Python_EXECUTABLE}"
                                   "${CMAKE_CURRENT_SOURCE_DIR}/scipy_test.py")
set_tests_properties(python.scipy PROPERTIES ENVIRONMENT "${SHARDGRAD_MPI_ENVIRONMENT}" FIXTURES_REQUIRED python_module)
set_tests_properties(python.jobs python.scipy PROPERTIES PROCESSORS 2)

if(TARGET cuda_stand_in)
  add_test(NAME python.gpu COMMAND env ${SHARDGRAD_STAND_IN} ${python} "${CMAKE_CURRENT_SOURCE_DIR}/gpu_test.py"
                                   $<TARGET_FILE:cuda_stand_in>)
  set_tests_properties(python.gpu PROPERTIES ENVIRONMENT "${SHARDGRAD_MPI_ENVIRONMENT}")
endif()

add_test(NAME python.stubs COMMAND "${Python_EXECUTABLE}" -m mypy --strict "${CMAKE_CURRENT_SOURCE_DIR}/typed.py")
set_tests_properties(python.stubs PROPERTIES ENVIRONMENT "MYPYPATH=${CMAKE_CURRENT_BINARY_DIR}")
add_test(NAME python.refusals
         COMMAND sh -c [["$0" --python "$1" -o refused 2>&1 | "$2" "$3" "$1"]] $<TARGET_FILE:shardgrad>
                 "${CMAKE_CURRENT_SOURCE_DIR}/refused.hpp" "${Python_EXECUTABLE}"
                 "${PROJECT_SOURCE_DIR}/test/lit/expect_diagnostics.py")
