# cmake -DDATABASE=FILE -DNAME=TARGET -DCONFIG=CONFIG -DSOURCE=FILE -DOUTPUT=FILE -P ShardgradCompileCommand.cmake
#
# Copies the command that compiles SOURCE from the build's DATABASE to OUTPUT, a database of its own. That changes only
# when the command does, so the tool does not run again each time that the project is configured.
cmake_policy(VERSION 3.25)

# Whether a database's entry compiles SOURCE, alone or as part of a unity build.
function(compiles_source entry result)
  string(JSON file GET "${entry}" file)
  set(position -1)
  if(file MATCHES "/Unity/unity_[^/]*$")
    file(READ "${file}" text)
    string(FIND "${text}" "#include \"${SOURCE}\"" position)
  endif()
  if(file STREQUAL SOURCE OR position GREATER -1)
    set(${result} TRUE PARENT_SCOPE)
  else()
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()

set(objects "/${NAME}.dir/")
if(CONFIG)
  string(APPEND objects "${CONFIG}/")
endif()

# string(JSON) would parse the whole file again for each entry. CMake puts each entry's braces at the start of a line.
file(READ "${DATABASE}" rest)
set(found FALSE)
while(NOT found)
  string(FIND "${rest}" "${objects}" position)
  if(position EQUAL -1)
    message(FATAL_ERROR "${DATABASE} has no command for ${SOURCE}, so shardgrad cannot tell how it will be compiled.")
  endif()
  string(SUBSTRING "${rest}" 0 ${position} before)
  string(FIND "${before}" "\n{" start REVERSE)
  string(SUBSTRING "${rest}" ${start} -1 rest)
  string(FIND "${rest}" "\n}" end)
  math(EXPR end "${end} + 2")
  string(SUBSTRING "${rest}" 0 ${end} entry)
  string(SUBSTRING "${rest}" ${end} -1 rest)
  compiles_source("${entry}" found)
endwhile()

# CMake leaves a dollar sign doubled, as Make and Ninja need it.
string(REPLACE [[\\$$]] [[\\$]] entry "${entry}")
string(JSON entry SET "${entry}" file "\"${SOURCE}\"")
file(WRITE "${OUTPUT}.new" "[${entry}]\n")
file(COPY_FILE "${OUTPUT}.new" "${OUTPUT}" ONLY_IF_DIFFERENT)
file(REMOVE "${OUTPUT}.new")
