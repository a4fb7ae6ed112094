# The install rules, and the CMake and pkg-config packages. Nothing installed names its own prefix.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/shardgrad")
install(TARGETS shardgrad_runtime EXPORT shardgrad INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(TARGETS shardgrad-run EXPORT shardgrad)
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
              cmake/ShardgradCompileCommand.cmake cmake/ShardgradCuda.cmake cmake/ShardgradDifferentiate.cmake
              cmake/ShardgradFillSlots.cmake cmake/ShardgradOffer.cmake cmake/ShardgradPython.cmake
              cmake/ShardgradTargetGraph.cmake cmake/compile-with-slots.sh
        DESTINATION "${package_folder}")
# Each project puts the package beside its modules.
install(DIRECTORY runtime/python DESTINATION "${package_folder}" PATTERN __pycache__ EXCLUDE)

file(RELATIVE_PATH pc_to_prefix "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_PREFIX}")
string(REGEX REPLACE "/$" "" pc_to_prefix "${pc_to_prefix}")
list(JOIN SHARDGRAD_NAMED_LIBRARIES " " pc_libraries)
configure_file(cmake/shardgrad.pc.in package/shardgrad.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/package/shardgrad.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")

if(PROJECT_IS_TOP_LEVEL)
  include(ShardgradPack)
endif()
