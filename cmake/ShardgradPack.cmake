# Running `cpack` in the build folder makes a tarball and a Debian package.
set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_CONTACT "The shardgrad developers" CACHE STRING "The Debian package's maintainer")
set(CPACK_RESOURCE_FILE_LICENSE "${PROJECT_SOURCE_DIR}/LICENSE")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_IGNORE_FILES "/\\.git/" "^${PROJECT_SOURCE_DIR}/build")

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
# The runtime is a static library, so its users link what it needs.
set(depends g++ zlib1g-dev)
if(SHARDGRAD_MPI)
  list(APPEND depends libopenmpi-dev openmpi-bin)
endif()
if(SHARDGRAD_HAS_GLOO)
  list(APPEND depends libgloo-dev libevent-dev)
endif()
if(TARGET shardgrad)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  list(APPEND depends libclang-common-${SHARDGRAD_LLVM_MAJOR}-dev) # Clang's own headers, which the tool parses with.
endif()
list(JOIN depends ", " CPACK_DEBIAN_PACKAGE_DEPENDS)

include(CPack)
