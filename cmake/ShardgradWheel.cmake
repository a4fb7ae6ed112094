# What pyproject.toml puts in the `shardgrad` package besides its Python: all that building a model needs but a compiler.
set(SHARDGRAD_STANDALONE "" CACHE PATH "The output of another build's shardgrad_standalone, to pack in place of a new one")
if(SHARDGRAD_STANDALONE)
  set(standalone "${SHARDGRAD_STANDALONE}")
else()
  set(standalone "${PROJECT_BINARY_DIR}/standalone")
  set_target_properties(shardgrad_standalone PROPERTIES EXCLUDE_FROM_ALL OFF)
  set_target_properties(shardgrad shardgrad-opt PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
install(DIRECTORY "${standalone}/" DESTINATION toolchain USE_SOURCE_PERMISSIONS)
install(DIRECTORY runtime/include DESTINATION toolchain)
install(TARGETS shardgrad_runtime DESTINATION toolchain/lib)

_shardgrad_add_python_core()
set_target_properties(shardgrad_core PROPERTIES EXCLUDE_FROM_ALL OFF)
install(TARGETS shardgrad_core DESTINATION .)
_shardgrad_write_toolchain("${PROJECT_BINARY_DIR}/toolchain.json" toolchain/bin/shardgrad toolchain/include toolchain/src
                           toolchain/lib/$<TARGET_FILE_NAME:shardgrad_runtime> true)
install(FILES "${PROJECT_BINARY_DIR}/toolchain.json" runtime/include/shardgrad/python/interface.h DESTINATION .)

# The core is built again with the machine's own MPI or Gloo.
install(FILES runtime/python/core.cpp DESTINATION toolchain/src)
install(DIRECTORY runtime/src/support runtime/src/transport DESTINATION toolchain/src
        FILES_MATCHING PATTERN "*.h" PATTERN mpi.cpp)
install(DIRECTORY runtime/src/transport/gloo DESTINATION toolchain/src/transport)
install(TARGETS shardgrad-run DESTINATION "${SKBUILD_SCRIPTS_DIR}")
