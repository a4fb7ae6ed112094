add_executable(shardgrad shardgrad.cpp)
target_link_libraries(shardgrad PRIVATE shardgrad_frontend shardgrad_passes)
target_compile_definitions(shardgrad PRIVATE SHARDGRAD_VERSION="${PROJECT_VERSION}")
set_target_properties(shardgrad PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

add_executable(shardgrad-opt shardgrad-opt.cpp)
target_link_libraries(shardgrad-opt PRIVATE shardgrad_passes)

# The tool looks for the runtime's headers beside its own folder, installed or not.
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/runtime/include" "${PROJECT_BINARY_DIR}/include" SYMBOLIC)
