# Not a test: test/scale/run builds this under SimGrid. The target is here so that the linter sees the source.
if(SHARDGRAD_MPI)
  add_executable(scale_simulate EXCLUDE_FROM_ALL simulate.cpp)
  target_link_libraries(scale_simulate PRIVATE shardgrad::runtime)
  if(TARGET shardgrad::shardgrad)
    add_executable(scale_solver solver.cpp) # built, since the linter needs its generated header
    target_compile_options(scale_solver PRIVATE -O0)
    shardgrad_differentiate(scale_solver ../bench/neighbours/heat.h)
  endif()
endif()
