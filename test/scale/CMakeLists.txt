# Measurements, not tests: test/scale/run builds and starts them.
if(SHARDGRAD_MPI)
  add_executable(scale_measure EXCLUDE_FROM_ALL measure.cpp)
  add_executable(scale_simulate EXCLUDE_FROM_ALL simulate.cpp)
  target_link_libraries(scale_measure PRIVATE shardgrad::runtime)
  target_link_libraries(scale_simulate PRIVATE shardgrad::runtime)
endif()
