if(NOT TARGET shardgrad OR NOT SHARDGRAD_INSTALL)
  return()
endif()

set(Python_EXECUTABLE "${SHARDGRAD_NUMPY_PYTHON}")
include(Modules.cmake)

# The SciPy example is built as its README says, against an installed prefix.
set(prefix "${CMAKE_CURRENT_BINARY_DIR}/installed prefix")
set(example "${CMAKE_CURRENT_BINARY_DIR}/built example")
add_test(NAME python.install COMMAND "${CMAKE_COMMAND}" --install "${PROJECT_BINARY_DIR}" --prefix "${prefix}")
add_test(NAME python.build COMMAND "${CMAKE_CTEST_COMMAND}" --build-and-test "${PROJECT_SOURCE_DIR}/examples/python"
                 "${example}" --build-generator "${CMAKE_GENERATOR}" --build-target classifier --build-noclean
                 --build-options "-DCMAKE_PREFIX_PATH=${prefix}" "-DPython_EXECUTABLE=${Python_EXECUTABLE}"
                                 "-DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}")
set_tests_properties(python.install PROPERTIES FIXTURES_SETUP python_prefix RESOURCE_LOCK install)
set_tests_properties(python.build PROPERTIES FIXTURES_REQUIRED python_prefix FIXTURES_SETUP python_example)

set(environment "PYTHONPATH=${CMAKE_CURRENT_BINARY_DIR}:${example}" PYTHONDONTWRITEBYTECODE=1)
if(SHARDGRAD_MPI)
  list(APPEND environment "LAUNCHER=${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG}")
endif()
set(python "${CMAKE_COMMAND}" -E env ${environment} "${Python_EXECUTABLE}")

shardgrad_add_rank_tests(python.calls ${python} "${CMAKE_CURRENT_SOURCE_DIR}/calls_test.py")
foreach(name forms jobs scipy)
  add_test(NAME python.${name} COMMAND ${python} "${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.py")
  set_tests_properties(python.${name} PROPERTIES ENVIRONMENT "${SHARDGRAD_MPI_ENVIRONMENT}" TIMEOUT 300)
endforeach()
set_tests_properties(python.jobs python.scipy PROPERTIES PROCESSORS 2)
set_tests_properties(python.scipy PROPERTIES FIXTURES_REQUIRED python_example)

add_test(NAME python.stubs COMMAND "${Python_EXECUTABLE}" -m mypy --strict "${CMAKE_CURRENT_SOURCE_DIR}/typed.py")
set_tests_properties(python.stubs PROPERTIES ENVIRONMENT "MYPYPATH=${CMAKE_CURRENT_BINARY_DIR}")
add_test(NAME python.refusals
         COMMAND sh -c [["$0" --python "$1" -o refused 2>&1 | "$2" "$3" "$1"]] $<TARGET_FILE:shardgrad>
                 "${CMAKE_CURRENT_SOURCE_DIR}/refused.hpp" "${Python_EXECUTABLE}"
                 "${PROJECT_SOURCE_DIR}/test/lit/expect_diagnostics.py")
