if(NOT TARGET shardgrad)
  return()
endif()
find_package(Python3 REQUIRED COMPONENTS Interpreter)
find_file(SHARDGRAD_LIT NAMES lit.py lit HINTS "${SHARDGRAD_LLVM_PREFIX}" PATH_SUFFIXES build/utils/lit bin REQUIRED)

add_executable(opt_with_softplus softplus.cpp "${PROJECT_SOURCE_DIR}/tool/shardgrad-opt.cpp")
target_link_libraries(opt_with_softplus PRIVATE shardgrad_passes)

foreach(level IN ITEMS fast plain)
  add_executable(readable_${level} readable.cpp)
  shardgrad_differentiate(readable_${level} tool/readable.hpp OPTIONS "$<$<STREQUAL:${level},plain>:-O0;-g>")
  add_test(NAME readable.${level} COMMAND readable_${level})
endforeach()

foreach(folder ir passes tool)
  add_test(NAME lit.${folder}
           COMMAND Python3::Interpreter -B "${SHARDGRAD_LIT}" --succinct --verbose --workers=1
                   "-Dtool=$<TARGET_FILE:shardgrad>" "-Dopt=$<TARGET_FILE:shardgrad-opt>"
                   "-Dsoftplus=$<TARGET_FILE:opt_with_softplus>"
                   "-Dllvm=${SHARDGRAD_LLVM_PREFIX}" "-Dcxx=${CMAKE_CXX_COMPILER}"
                   "-Dwork=${CMAKE_CURRENT_BINARY_DIR}/${folder}" "${CMAKE_CURRENT_SOURCE_DIR}/${folder}")
  set_tests_properties(lit.${folder} PROPERTIES TIMEOUT 900)
endforeach()
