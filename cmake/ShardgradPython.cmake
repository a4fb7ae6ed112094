# Python is looked for only when a module is added.
include_guard(GLOBAL)
cmake_policy(VERSION 3.25)

# Says which shardgrad this is. `libraries` are what its runtime needs, as flags. The properties are global because a
# parent project sees no subproject's variables.
function(_shardgrad_describe_for_python sources version has_mpi libraries)
  set_property(GLOBAL PROPERTY SHARDGRAD_PYTHON_SOURCES "${sources}")
  set_property(GLOBAL PROPERTY SHARDGRAD_PYTHON_VERSION "${version}")
  set_property(GLOBAL PROPERTY SHARDGRAD_PYTHON_MPI "${has_mpi}")
  set_property(GLOBAL PROPERTY SHARDGRAD_PYTHON_LIBRARIES "${libraries}")
endfunction()

macro(_shardgrad_find_python)
  find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
  execute_process(COMMAND "${Python_EXECUTABLE}" -c "import numpy" RESULT_VARIABLE failed ERROR_QUIET)
  if(failed)
    message(FATAL_ERROR "${Python_EXECUTABLE} has no NumPy. Install it, or choose a Python with -DPython_EXECUTABLE.")
  endif()
endmacro()

# The library exports only its entries, so that modules with functions of one name can share a process.
function(_shardgrad_set_up_library target folder)
  # The generator expression keeps a multi-configuration generator from adding a folder.
  set_target_properties(${target} PROPERTIES LIBRARY_OUTPUT_DIRECTORY "$<1:${folder}>" CXX_VISIBILITY_PRESET hidden
                                             VISIBILITY_INLINES_HIDDEN ON)
  target_link_libraries(${target} PRIVATE shardgrad::runtime)
  target_link_options(${target} PRIVATE LINKER:--exclude-libs,ALL)
  # A RUNPATH would hide the interpreter's own library folder. In a conda environment the module would then load the
  # system's older libstdc++, and PyTorch could not be imported after it.
  target_link_options(${target} PRIVATE LINKER:--disable-new-dtags)
endfunction()

function(_shardgrad_add_python_core)
  if(TARGET shardgrad_core)
    return()
  endif()
  get_property(sources GLOBAL PROPERTY SHARDGRAD_PYTHON_SOURCES)
  get_property(has_mpi GLOBAL PROPERTY SHARDGRAD_PYTHON_MPI)
  add_library(shardgrad_core MODULE EXCLUDE_FROM_ALL "${sources}/core.cpp")
  _shardgrad_set_up_library(shardgrad_core "${CMAKE_CURRENT_BINARY_DIR}/shardgrad_core.sg")
  target_compile_definitions(shardgrad_core PRIVATE $<$<BOOL:${has_mpi}>:SHARDGRAD_MPI>)
  target_compile_options(shardgrad_core PRIVATE -O1) # It only passes calls on.
endfunction()

# Writes the file from which the package learns how to build models. Relative paths start at the package.
function(_shardgrad_write_toolchain file tool include sources runtime adds_transports)
  get_property(version GLOBAL PROPERTY SHARDGRAD_PYTHON_VERSION)
  get_property(libraries GLOBAL PROPERTY SHARDGRAD_PYTHON_LIBRARIES)
  set(text "{\n")
  foreach(name version tool include sources runtime libraries)
    string(APPEND text "  \"${name}\": \"${${name}}\",\n")
  endforeach()
  file(GENERATE OUTPUT "${file}" CONTENT "${text}  \"adds_transports\": ${adds_transports}\n}\n")
endfunction()

# Gives the target that puts the `shardgrad` package in `folder`, and the package's files.
function(_shardgrad_python_package folder target_variable files_variable)
  get_property(sources GLOBAL PROPERTY SHARDGRAD_PYTHON_SOURCES)
  get_property(headers GLOBAL PROPERTY _SHARDGRAD_RUNTIME_HEADERS)
  _shardgrad_add_python_core()
  file(GLOB files CONFIGURE_DEPENDS "${sources}/shardgrad/*.py" "${sources}/shardgrad/*.cpp" "${sources}/shardgrad/py.typed")
  string(MD5 unique "${folder}")
  set(target shardgrad_python_${unique})
  if(NOT TARGET ${target})
    set(toolchain "${CMAKE_CURRENT_BINARY_DIR}/${target}.sg/$<CONFIG>/toolchain.json")
    _shardgrad_write_toolchain("${toolchain}" "$<TARGET_FILE:shardgrad::shardgrad>" "${headers}" "${sources}"
                               "$<TARGET_FILE:shardgrad::runtime>" false)
    list(APPEND files "${toolchain}" "${headers}/shardgrad/python/interface.h")
    add_custom_command(
      OUTPUT "${folder}/shardgrad/py.typed"
      COMMAND "${CMAKE_COMMAND}" -E make_directory "${folder}/shardgrad"
      COMMAND "${CMAKE_COMMAND}" -E copy ${files} $<TARGET_FILE:shardgrad_core> "${folder}/shardgrad"
      DEPENDS ${files} shardgrad_core
      COMMENT "Copying the shardgrad package to ${folder}"
      VERBATIM)
    add_custom_target(${target} DEPENDS "${folder}/shardgrad/py.typed")
  endif()
  set(${target_variable} ${target} PARENT_SCOPE)
  set(${files_variable} ${files} PARENT_SCOPE)
endfunction()

# shardgrad_add_python_module(NAME SOURCE... [OPTIONS flag...])
#
# Adds the target NAME: an extension module with each SOURCE's entry points and their generated functions. Its stubs
# and the `shardgrad` package are put beside it. OPTIONS are passed to the tool.
function(shardgrad_add_python_module name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" OPTIONS)
  if(NOT arg_UNPARSED_ARGUMENTS OR NOT name MATCHES "^[A-Za-z_][A-Za-z0-9_]*$" OR name STREQUAL "shardgrad")
    message(FATAL_ERROR "usage: shardgrad_add_python_module(NAME SOURCE... [OPTIONS flag...]), where NAME is a Python "
                        "identifier other than shardgrad")
  endif()
  _shardgrad_find_python()
  set(folder "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}")
  cmake_path(ABSOLUTE_PATH folder BASE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}" NORMALIZE)
  string(REGEX REPLACE "/$" "" folder "${folder}")

  Python_add_library(${name} MODULE WITH_SOABI)
  _shardgrad_set_up_library(${name} "${folder}")
  shardgrad_differentiate(${name} ${arg_UNPARSED_ARGUMENTS} OPTIONS --python ${arg_OPTIONS})
  get_target_property(descriptions ${name} SOURCES)
  list(FILTER descriptions INCLUDE REGEX "\\.sg\\.python\\.json$")
  list(GET descriptions 0 first)
  cmake_path(REPLACE_EXTENSION first LAST_ONLY cpp)
  set_source_files_properties("${first}" PROPERTIES COMPILE_DEFINITIONS SHARDGRAD_PYTHON_MODULE=${name})

  _shardgrad_python_package("${folder}" package package_files)
  add_dependencies(${name} ${package})
  add_custom_command(
    OUTPUT "${folder}/${name}.pyi"
    COMMAND "${Python_EXECUTABLE}" -B -m shardgrad._stubs ${name}.pyi ${descriptions}
    WORKING_DIRECTORY "${folder}"
    DEPENDS ${descriptions} ${package_files} ${package}
    COMMENT "Writing ${name}.pyi"
    VERBATIM)
  target_sources(${name} PRIVATE "${folder}/${name}.pyi")
endfunction()
