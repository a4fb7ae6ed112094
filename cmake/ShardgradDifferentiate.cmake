include_guard(GLOBAL)
cmake_policy(VERSION 3.25)
include("${CMAKE_CURRENT_LIST_DIR}/ShardgradCuda.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/ShardgradOffer.cmake")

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

# The `generated` file includes `source`, so it is compiled in its place, and with its settings.
function(_shardgrad_replace_source target source generated)
  get_target_property(target_folder ${target} SOURCE_DIR)
  get_property(sources TARGET ${target} PROPERTY SOURCES)
  foreach(listed IN LISTS sources)
    cmake_path(ABSOLUTE_PATH listed BASE_DIRECTORY "${target_folder}" NORMALIZE OUTPUT_VARIABLE absolute)
    if(absolute STREQUAL source)
      list(REMOVE_ITEM sources "${listed}")
    endif()
  endforeach()
  set_property(TARGET ${target} PROPERTY SOURCES "${sources}")

  if(NOT source MATCHES "\\.(cpp|cc|cxx|c\\+\\+|C)$")
    return()
  endif()
  foreach(name COMPILE_DEFINITIONS COMPILE_OPTIONS COMPILE_FLAGS INCLUDE_DIRECTORIES SKIP_PRECOMPILE_HEADERS
               SKIP_UNITY_BUILD_INCLUSION)
    get_property(value SOURCE "${source}" TARGET_DIRECTORY ${target} PROPERTY ${name})
    if(name STREQUAL "COMPILE_FLAGS" AND value)
      set_property(SOURCE "${generated}" TARGET_DIRECTORY ${target} APPEND_STRING PROPERTY ${name} " ${value}")
    elseif(NOT "${value}" STREQUAL "")
      set_property(SOURCE "${generated}" TARGET_DIRECTORY ${target} APPEND PROPERTY ${name} "${value}")
    endif()
  endforeach()
endfunction()

# Calls a function once the whole project has been read, so that the user's later settings count too.
function(_shardgrad_call_last function)
  list(JOIN ARGN "]==] [==[" arguments)
  cmake_language(EVAL CODE
                 "cmake_language(DEFER DIRECTORY [==[${CMAKE_SOURCE_DIR}]==] CALL ${function} [==[${arguments}]==])")
endfunction()

# Keeps the commands that compile `generated` and the sources that `step` is offered in the compilation database
# `database`. Only CMake's own record of them covers every way of setting a flag.
function(_shardgrad_track_commands target step generated database)
  get_property(has_many_configs GLOBAL PROPERTY GENERATOR_IS_MULTI_CONFIG)
  set(all_commands "${CMAKE_BINARY_DIR}/compile_commands.json")
  set(script "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/ShardgradCompileCommand.cmake")
  cmake_path(GET generated FILENAME name)
  add_custom_command(
    OUTPUT "${database}"
    COMMAND "${CMAKE_COMMAND}" "-DDATABASE=${all_commands}" -DNAME=${target} "-DSOURCE=${generated}"
            "-DOFFERED=$<JOIN:$<TARGET_PROPERTY:${step},_SHARDGRAD_OFFERED>,$<COMMA>>"
            "-DCONFIG=$<$<BOOL:${has_many_configs}>:$<CONFIG>/>" "-DOUTPUT=${database}" -P "${script}"
    DEPENDS "${all_commands}" "${script}"
    COMMENT "Reading the flags of ${name}"
    VERBATIM)
endfunction()

# shardgrad_differentiate(TARGET SOURCE... [OPTIONS flag...])
#
# Generates the derivatives of each SOURCE's entry points, compiles them into TARGET and links the runtime.
# The tool is offered the sources of TARGET and of the libraries that it links, and is passed OPTIONS.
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

  foreach(source IN LISTS arg_UNPARSED_ARGUMENTS)
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    cmake_path(GET source STEM LAST_ONLY stem)
    _shardgrad_output_folder(${target} "${source}" folder)
    set(outputs "${folder}/${stem}.sg.h" "${folder}/${stem}.sg.cpp")
    if("--python" IN_LIST arg_OPTIONS)
      list(APPEND outputs "${folder}/${stem}.sg.python.cpp" "${folder}/${stem}.sg.python.json")
    endif()
    set(kernels "")
    if("--cuda" IN_LIST arg_OPTIONS)
      set(kernels "${folder}/${stem}.sg.cu")
    endif()
    set(depfile "${folder}/${stem}.sg.d")
    set(flags_folder "${folder}/${stem}.sg.flags")
    set(manifest "${folder}/${stem}.sg.manifest")
    string(MD5 unique "${manifest}")
    string(SUBSTRING ${unique} 0 12 unique)
    set(step ${target}.sg-${unique})
    if(TARGET ${step})
      continue()
    endif()
    _shardgrad_track_commands(${target} ${step} "${folder}/${stem}.sg.cpp" "${flags_folder}/compile_commands.json")
    add_custom_command(
      OUTPUT "${manifest}"
      BYPRODUCTS ${outputs} ${kernels}
      COMMAND shardgrad::shardgrad "${source}" -o "${folder}" --manifest "${manifest}" --depfile "${depfile}"
              -p "${flags_folder}" "$<TARGET_PROPERTY:${step},_SHARDGRAD_OPTIONS>" ${arg_OPTIONS}
      DEPENDS "${source}" "${flags_folder}/compile_commands.json" shardgrad::shardgrad
              "$<TARGET_PROPERTY:${step},_SHARDGRAD_INPUTS>"
      DEPFILE "${depfile}"
      COMMENT "Differentiating ${source}"
      COMMAND_EXPAND_LISTS VERBATIM)
    _shardgrad_add_step(${target} ${step} "${source}" "${manifest}")
    _shardgrad_call_last(_shardgrad_replace_source ${target} "${source}" "${folder}/${stem}.sg.cpp")
    target_sources(${target} PRIVATE ${outputs})
    set_source_files_properties(${outputs} TARGET_DIRECTORY ${target} PROPERTIES GENERATED ON)
    if(kernels)
      _shardgrad_compile_kernels(${target} "${kernels}")
    endif()
  endforeach()
endfunction()
