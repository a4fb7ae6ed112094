add_executable(shardgrad shardgrad.cpp)
target_link_libraries(shardgrad PRIVATE shardgrad_frontend shardgrad_passes)
target_compile_definitions(shardgrad PRIVATE SHARDGRAD_VERSION="${PROJECT_VERSION}"
                                             SHARDGRAD_CLANG_RESOURCES="${SHARDGRAD_CLANG_RESOURCES}")
set_target_properties(shardgrad PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

# For the wheel: the tool with what it needs of LLVM's static libraries, in a folder that can be moved anywhere.
add_executable(shardgrad_standalone EXCLUDE_FROM_ALL shardgrad.cpp $<TARGET_OBJECTS:shardgrad_passes>)
set(standalone "${PROJECT_BINARY_DIR}/standalone")
set_target_properties(shardgrad_standalone PROPERTIES OUTPUT_NAME shardgrad RUNTIME_OUTPUT_DIRECTORY "${standalone}/bin")
target_include_directories(shardgrad_standalone SYSTEM PRIVATE
                           $<TARGET_PROPERTY:shardgrad_passes,INTERFACE_INCLUDE_DIRECTORIES>)
target_compile_options(shardgrad_standalone PRIVATE -O0 $<TARGET_PROPERTY:shardgrad_passes,INTERFACE_COMPILE_OPTIONS>)
target_compile_definitions(shardgrad_standalone PRIVATE SHARDGRAD_VERSION="${PROJECT_VERSION}"
                                                        SHARDGRAD_CLANG_RESOURCES="lib/clang")
# By their files, since LLVM's targets ask for libraries that these parts do not use. GCC itself needs the last two.
file(GLOB archives "${SHARDGRAD_LLVM_LIBRARIES}/libclang[A-Z]*.a" "${SHARDGRAD_LLVM_LIBRARIES}/libLLVM[A-Z]*.a")
add_dependencies(shardgrad_standalone shardgrad_frontend)
target_link_libraries(shardgrad_standalone PRIVATE -Wl,--start-group $<TARGET_FILE:shardgrad_frontend> ${archives}
                                                   -Wl,--end-group -l:libz.so.1 -l:libzstd.so.1)
target_link_options(shardgrad_standalone PRIVATE -s LINKER:--gc-sections)
add_custom_command(TARGET shardgrad_standalone POST_BUILD VERBATIM COMMAND "${CMAKE_COMMAND}" -E copy_directory
                   "${SHARDGRAD_CLANG_RESOURCES}/include" "${standalone}/lib/clang/include")
find_file(SHARDGRAD_LLVM_LICENSE NAMES LICENSE.TXT copyright NO_DEFAULT_PATH DOC "LLVM's licence, which the wheel carries"
          PATHS "${SHARDGRAD_LLVM_PREFIX}/include/llvm/Support" "/usr/share/doc/llvm-${SHARDGRAD_LLVM_MAJOR}-dev")
if(SHARDGRAD_LLVM_LICENSE)
  configure_file("${SHARDGRAD_LLVM_LICENSE}" "${standalone}/LICENSE-LLVM" COPYONLY)
endif()

add_executable(shardgrad-opt shardgrad-opt.cpp)
target_link_libraries(shardgrad-opt PRIVATE shardgrad_passes)

# The tool looks for the runtime's headers beside its own folder, installed or not.
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/runtime/include" "${PROJECT_BINARY_DIR}/include" SYMBOLIC)
