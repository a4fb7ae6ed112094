# A program of the project makes one of the library's headers.
add_library(libraries_digits STATIC digits.c)
add_executable(libraries_tabulate tabulate.c)
target_link_libraries(libraries_tabulate libraries_digits)
add_custom_command(OUTPUT table.h COMMAND libraries_tabulate table.h DEPENDS libraries_tabulate)

add_library(libraries_core STATIC filter.cpp legacy.c polynomial.cpp scaled.cpp shapes.cpp unused.cpp table.h)
add_library(libraries::core ALIAS libraries_core)
target_include_directories(libraries_core PUBLIC . "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(libraries_core PRIVATE libraries_digits)
set_target_properties(libraries_core PROPERTIES CXX_STANDARD 14)
set_source_files_properties(scaled.cpp PROPERTIES COMPILE_DEFINITIONS "T=3;size=2")
