# The modules under test.
shardgrad_add_python_module(bound "${CMAKE_CURRENT_LIST_DIR}/sharded.h" "${CMAKE_CURRENT_LIST_DIR}/forms.h")
target_sources(bound PRIVATE "${CMAKE_CURRENT_LIST_DIR}/native.cpp")
shardgrad_add_python_module(other "${CMAKE_CURRENT_LIST_DIR}/other.h" "${CMAKE_CURRENT_LIST_DIR}/checks.h")
# Their speed is not tested, and optimising doubles the time to build them.
target_compile_options(bound PRIVATE -O0)
target_compile_options(other PRIVATE -O0 -UNDEBUG)
