# cmake -DSLOTS=FOLDER -P <this file>
#
# Each source in SLOTS/sources has a slot: the file at its own path under SLOTS. The slot includes the source's wrappers
# from all the steps in SLOTS/manifests, so it is empty if there are none. It is written only when it changes.
cmake_policy(VERSION 3.25)

file(READ "${SLOTS}/manifests" manifests)
string(STRIP "${manifests}" manifests)
foreach(manifest IN LISTS manifests)
  file(STRINGS "${manifest}" lines ENCODING UTF-8)
  while(lines)
    list(POP_FRONT lines source wrapper)
    string(MD5 id "${source}")
    file(MD5 "${wrapper}" contents)
    string(APPEND text_${id} "#include \"${wrapper}\" /* ${contents} */\n")
  endwhile()
endforeach()

file(READ "${SLOTS}/sources" sources)
string(STRIP "${sources}" sources)
foreach(source IN LISTS sources)
  string(MD5 id "${source}")
  if(text_${id} AND source MATCHES "\\.sg\\.cpp$") # which includes the source that it was generated from
    set(text_${id} "#include \"${source}\"\n#define SG_THUNKS_ONLY\n${text_${id}}#undef SG_THUNKS_ONLY\n")
  endif()
  set(old "none")
  if(EXISTS "${SLOTS}${source}")
    file(READ "${SLOTS}${source}" old)
  endif()
  if(NOT old STREQUAL "${text_${id}}")
    file(WRITE "${SLOTS}${source}" "${text_${id}}")
  endif()
endforeach()
file(TOUCH "${SLOTS}/filled")
