if(NOT TARGET shardgrad::shardgrad)
  return()
endif()
add_subdirectory(stand_in)
