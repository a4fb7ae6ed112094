# The install rules, the CMake and pkg-config packages, and CPack. Nothing installed names its own prefix.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/shardgrad")
set_target_properties(shardgrad_runtime PROPERTIES EXPORT_NAME runtime)
install(TARGETS shardgrad_runtime EXPORT shardgrad INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(DIRECTORY runtime/include/ TYPE INCLUDE)
if(TARGET shardgrad)
  install(TARGETS shardgrad EXPORT shardgrad)
endif()
install(EXPORT shardgrad NAMESPACE shardgrad:: FILE shardgrad-targets.cmake DESTINATION "${package_folder}")
install(FILES LICENSE TYPE DOC)

configure_file(cmake/shardgrad-config.cmake.in package/shardgrad-config.cmake @ONLY)
write_basic_package_version_file(package/shardgrad-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES "${PROJECT_BINARY_DIR}/package/shardgrad-config.cmake"
              "${PROJECT_BINARY_DIR}/package/shardgrad-config-version.cmake"
              cmake/FindLibCSV.cmake cmake/ShardgradDifferentiate.cmake
        DESTINATION "${package_folder}")
