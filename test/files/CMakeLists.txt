# Tests of files that need other processes: NumPy, and runs that are killed.
if(NOT SHARDGRAD_MPI)
  return()
endif()

add_executable(file_driver file_driver.cpp)
target_link_libraries(file_driver PRIVATE shardgrad::runtime)

foreach(case NumPy Kills)
  add_test(NAME files.${case} COMMAND "${SHARDGRAD_NUMPY_PYTHON}" "${CMAKE_CURRENT_SOURCE_DIR}/files_test.py" ${case})
  set_tests_properties(files.${case} PROPERTIES TIMEOUT 300
                       ENVIRONMENT "${SHARDGRAD_MPI_ENVIRONMENT};FILE_DRIVER=$<TARGET_FILE:file_driver>")
endforeach()
