# cmake -DDATABASE=FILE -DNAME=TARGET -DOFFERED=TARGET,... -DCONFIG=CONFIG -DSOURCE=FILE -DOUTPUT=FILE -P <this file>
#
# Copies from the build's DATABASE to OUTPUT, a database of its own, the command with which NAME compiles SOURCE and
# those of the OFFERED targets. That changes only when they do, so the tool does not run again each time that the
# project is configured.
cmake_policy(VERSION 3.25)

# string(JSON) would parse the whole file again for each entry. CMake puts each entry's braces at the start of a line,
# so the text becomes a list once the characters that mean something in one have stand-ins.
string(ASCII 1 semicolon)
string(ASCII 2 open)
string(ASCII 3 close)
file(READ "${DATABASE}" entries)
string(REPLACE ";" "${semicolon}" entries "${entries}")
string(REPLACE "[" "${open}" entries "${entries}")
string(REPLACE "]" "${close}" entries "${entries}")
string(REPLACE "\n{" ";" entries "${entries}")
list(POP_FRONT entries)
# CMake leaves a dollar sign doubled, as Make and Ninja need it.
string(REPLACE [[\\$$]] [[\\$]] entries "${entries}")

# The files that an entry compiles: one, or those of a unity build.
function(sources_of entry result)
  string(JSON files GET "${entry}" file)
  if(files MATCHES "/Unity/unity_[^/]*$")
    file(STRINGS "${files}" files REGEX "^#include \"" ENCODING UTF-8)
    list(TRANSFORM files REPLACE "^#include \"(.*)\"$" "\\1")
  endif()
  list(FILTER files EXCLUDE REGEX "/cmake_pch\\.[^/]*$")
  set(${result} "${files}" PARENT_SCOPE)
endfunction()

set(text "")
set(found FALSE)
string(REPLACE "," ";" OFFERED "${OFFERED}")
set(targets ${NAME} ${OFFERED})
list(REMOVE_DUPLICATES targets)
foreach(target IN LISTS targets)
  string(REGEX REPLACE "[.+]" "\\\\\\0" objects "CMakeFiles/${target}.dir/${CONFIG}")
  set(own "${entries}")
  list(FILTER own INCLUDE REGEX " -o [^ ]*${objects}| -o \\\\\"[^\"]*${objects}")
  foreach(entry IN LISTS own)
    string(REGEX REPLACE "\n}[^}]*$" "\n}" entry "{${entry}")
    string(REPLACE "${semicolon}" ";" entry "${entry}")
    string(REPLACE "${open}" "[" entry "${entry}")
    string(REPLACE "${close}" "]" entry "${entry}")
    sources_of("${entry}" files)
    foreach(file IN LISTS files)
      if(file STREQUAL SOURCE AND target STREQUAL NAME)
        set(found TRUE)
      elseif(NOT target IN_LIST OFFERED OR file STREQUAL SOURCE)
        continue()
      endif()
      string(JSON single SET "${entry}" file "\"${file}\"")
      string(APPEND text ",\n${single}")
    endforeach()
  endforeach()
endforeach()
if(NOT found)
  message(FATAL_ERROR "${DATABASE} has no command for ${SOURCE}, so shardgrad cannot tell how it will be compiled.")
endif()

string(SUBSTRING "${text}" 1 -1 text)
file(WRITE "${OUTPUT}.new" "[${text}\n]\n")
file(COPY_FILE "${OUTPUT}.new" "${OUTPUT}" ONLY_IF_DIFFERENT)
file(REMOVE "${OUTPUT}.new")
