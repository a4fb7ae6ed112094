add_executable(shardgrad-run command_line.cpp job.cpp main.cpp rank.cpp relay.cpp)
add_executable(shardgrad::run ALIAS shardgrad-run)
set_target_properties(shardgrad-run PROPERTIES EXPORT_NAME run UNITY_BUILD ${SHARDGRAD_UNITY})
target_compile_definitions(shardgrad-run PRIVATE SHARDGRAD_VERSION="${PROJECT_VERSION}")
target_compile_options(shardgrad-run PRIVATE -O0) # It only waits.
target_link_libraries(shardgrad-run PRIVATE util) # openpty, before glibc 2.34
