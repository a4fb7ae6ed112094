# Lets a build with SHARDGRAD_TOOL=OFF differentiate its tests with another build's tool.
enable_language(C)
add_executable(shardgrad::shardgrad IMPORTED)
set_target_properties(shardgrad::shardgrad PROPERTIES IMPORTED_LOCATION "${PREBUILT_TOOL}")
