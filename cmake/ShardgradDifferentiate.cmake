include_guard(GLOBAL)
cmake_policy(VERSION 3.25)

# The flags of `target` that change how its sources parse, as generator expressions.
function(_shardgrad_parse_flags target result)
  set(relevant "^-([DUI].|std=|fopenmp)")
  separate_arguments(flags NATIVE_COMMAND "${CMAKE_CXX_FLAGS}")
  list(FILTER flags INCLUDE REGEX "${relevant}")
  foreach(config IN LISTS CMAKE_CONFIGURATION_TYPES CMAKE_BUILD_TYPE)
    string(TOUPPER "${config}" config)
    separate_arguments(config_flags NATIVE_COMMAND "${CMAKE_CXX_FLAGS_${config}}")
    list(FILTER config_flags INCLUDE REGEX "${relevant}")
    if(config_flags)
      list(JOIN config_flags "$<SEMICOLON>" config_flags)
      list(APPEND flags "$<$<CONFIG:${config}>:${config_flags}>")
    endif()
  endforeach()

  set(includes "$<REMOVE_DUPLICATES:$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>>")
  set(definitions "$<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>")
  list(APPEND flags
       "-I$<JOIN:${includes},$<SEMICOLON>-I>"
       "$<$<BOOL:$<JOIN:${definitions},>>:-D$<JOIN:${definitions},$<SEMICOLON>-D>>"
       "$<FILTER:$<TARGET_PROPERTY:${target},COMPILE_OPTIONS>,INCLUDE,${relevant}>")
  set(${result} "${flags}" PARENT_SCOPE)
endfunction()

# Makes the folder for the files generated from `source`. It mirrors the source's own folder, and each level is on the
# include path: a/model.h gives both "model.sg.h" and "a/model.sg.h", which tells it from b/model.h.
function(_shardgrad_output_folder target source result)
  cmake_path(GET source PARENT_PATH source_folder)
  file(RELATIVE_PATH relative "${CMAKE_CURRENT_SOURCE_DIR}" "${source_folder}")
  string(REPLACE "/" ";" levels "${relative}")
  list(TRANSFORM levels REPLACE "^\\.\\.$" "__")

  set(folder "${CMAKE_CURRENT_BINARY_DIR}")
  foreach(level IN ITEMS "${target}.sg" ${levels})
    string(APPEND folder "/${level}")
    if(NOT level STREQUAL "__")
      target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${folder}>")
    endif()
  endforeach()
  file(MAKE_DIRECTORY "${folder}")
  set(${result} "${folder}" PARENT_SCOPE)
endfunction()

# The generated .sg.cpp includes `source`, so compiling both would define everything twice.
function(_shardgrad_stop_compiling target source)
  get_target_property(target_folder ${target} SOURCE_DIR)
  get_property(sources TARGET ${target} PROPERTY SOURCES)
  foreach(listed IN LISTS sources)
    cmake_path(ABSOLUTE_PATH listed BASE_DIRECTORY "${target_folder}" NORMALIZE OUTPUT_VARIABLE absolute)
    if(absolute STREQUAL source)
      list(REMOVE_ITEM sources "${listed}")
    endif()
  endforeach()
  set_property(TARGET ${target} PROPERTY SOURCES "${sources}")
endfunction()

# shardgrad_differentiate(TARGET SOURCE... [OPTIONS flag...])
#
# Generates the derivatives of each SOURCE's entry points, compiles them into TARGET and links the runtime.
# OPTIONS are passed to the tool.
function(shardgrad_differentiate target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" OPTIONS)
  if(NOT TARGET ${target} OR NOT arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "usage: shardgrad_differentiate(TARGET SOURCE... [OPTIONS flag...]), after TARGET is added")
  endif()
  if(NOT TARGET shardgrad::shardgrad)
    message(FATAL_ERROR "This shardgrad was built with SHARDGRAD_TOOL=OFF, so it cannot differentiate. "
                        "Add files generated elsewhere to ${target} and link shardgrad::runtime.")
  endif()

  # Not target_link_libraries: it would force one of its two signatures on the user's own calls.
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES shardgrad::runtime)
  set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES shardgrad::runtime)
  _shardgrad_parse_flags(${target} flags)
  get_target_property(target_folder ${target} SOURCE_DIR)

  foreach(source IN LISTS arg_UNPARSED_ARGUMENTS)
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    cmake_path(GET source STEM LAST_ONLY stem)
    _shardgrad_output_folder(${target} "${source}" folder)
    set(outputs "${folder}/${stem}.sg.h" "${folder}/${stem}.sg.cpp")
    if("--python" IN_LIST arg_OPTIONS)
      list(APPEND outputs "${folder}/${stem}.sg.python.cpp" "${folder}/${stem}.sg.python.json")
    endif()
    set(depfile "${folder}/${stem}.sg.d")
    add_custom_command(
      OUTPUT ${outputs}
      COMMAND shardgrad::shardgrad "${source}" -o "${folder}" --depfile "${depfile}" ${arg_OPTIONS} -- "${flags}"
      DEPENDS "${source}" shardgrad::shardgrad
      DEPFILE "${depfile}"
      COMMENT "Differentiating ${source}"
      COMMAND_EXPAND_LISTS VERBATIM)
    _shardgrad_stop_compiling(${target} "${source}")
    target_sources(${target} PRIVATE ${outputs})

    # A custom command only serves targets of its own folder.
    if(NOT target_folder STREQUAL CMAKE_CURRENT_SOURCE_DIR)
      string(MD5 unique "${folder}/${stem}")
      add_custom_target(${target}-${unique} DEPENDS ${outputs})
      add_dependencies(${target} ${target}-${unique})
      set_source_files_properties(${outputs} TARGET_DIRECTORY ${target} PROPERTIES GENERATED ON)
    endif()
  endforeach()
endfunction()
