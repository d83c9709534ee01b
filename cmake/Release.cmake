# The manual and the licences of an installation, and what cpack makes of it: a tarball, and on
# Debian a .deb. Both hold whatever `cmake --install` gives.
install(FILES README.md LICENSE TYPE DOC)
install(DIRECTORY docs examples licenses TYPE DOC
        REGEX "/(__pycache__|build|optimise|ansatz\\.h|[^/]*\\.o)$" EXCLUDE)

# Debian's tools look for all terms in one file of this name.
file(READ LICENSE terms)
file(GLOB notices licenses/*)
foreach(notice IN LISTS notices)
  cmake_path(GET notice STEM name)
  file(READ "${notice}" text)
  string(APPEND terms "\n\nqvmap may contain ${name}, under these terms:\n\n${text}")
endforeach()
file(WRITE "${PROJECT_BINARY_DIR}/copyright" "${terms}")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS LICENSE ${notices})
install(FILES "${PROJECT_BINARY_DIR}/copyright" TYPE DOC)

set(CPACK_PACKAGE_CONTACT "The qvmap maintainers" CACHE STRING "The .deb's Maintainer")
set(CPACK_PACKAGE_DESCRIPTION
    "qvmap compiles a parameterised quantum circuit once, and runs it on a whole
table of parameters, on the CPU or an NVIDIA GPU. This package has the C
library with its headers")
if(QVMAP_RUNTIME_ONLY)
  set(CPACK_PACKAGE_NAME qvmap-runtime)
  string(APPEND CPACK_PACKAGE_DESCRIPTION ", without the compiler.")
  set(CPACK_DEBIAN_PACKAGE_CONFLICTS qvmap)
else()
  set(CPACK_PACKAGE_NAME qvmap)
  string(APPEND CPACK_PACKAGE_DESCRIPTION ", and the tools qrun and qopt.")
  set(CPACK_DEBIAN_PACKAGE_PROVIDES "qvmap-runtime (= ${PROJECT_VERSION})")
  set(CPACK_DEBIAN_PACKAGE_CONFLICTS qvmap-runtime)
  set(CPACK_DEBIAN_PACKAGE_REPLACES qvmap-runtime)
endif()
set(CPACK_PACKAGE_FILE_NAME "${CPACK_PACKAGE_NAME}-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR}")
set(CPACK_PACKAGE_DIRECTORY "${PROJECT_BINARY_DIR}/packages")
set(CPACK_RESOURCE_FILE_LICENSE "${PROJECT_SOURCE_DIR}/LICENSE")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
# Whatever the builder's umask.
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
# A source package would take in the build folders; ./dev wheel makes the source distribution.
set(CPACK_SOURCE_GENERATOR "")

set(CPACK_GENERATOR TGZ)
find_program(QVMAP_DPKG_SHLIBDEPS dpkg-shlibdeps)
if(QVMAP_DPKG_SHLIBDEPS)
  list(APPEND CPACK_GENERATOR DEB)
endif()
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# cpack adds the calls of ldconfig itself, but its own list would take the plugins for libraries.
set(control "${PROJECT_BINARY_DIR}/debian")
file(WRITE "${control}/shlibs"
     "libqvmap ${PROJECT_VERSION_MAJOR} ${CPACK_PACKAGE_NAME} (>= ${PROJECT_VERSION})\n")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA "${control}/shlibs")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
# These are loaded on first use, so no binary names them.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS libopenblas0)
set(suggested "")
if(QV_HAS_CUDA)
  list(APPEND suggested "libcuda1 | libcuda.so.1")
endif()

# Only a qrun that MPI has started loads the MPI module, so MPI's package is no dependency.
if(TARGET qvmap_mpi AND QVMAP_DPKG_SHLIBDEPS)
  set(shlibdeps "${QVMAP_DPKG_SHLIBDEPS}")
  foreach(name IN LISTS MPI_C_LIB_NAMES)
    file(REAL_PATH "${MPI_${name}_LIBRARY}" library)
    execute_process(COMMAND dpkg-query --search "${library}" OUTPUT_VARIABLE owner ERROR_QUIET)
    if(owner MATCHES "^(lib[^:]*mpi[^:]*):")
      list(APPEND shlibdeps "-x${CMAKE_MATCH_1}")
      list(APPEND suggested "${CMAKE_MATCH_1}")
    endif()
  endforeach()
  # cpack has no variable for that tool's options.
  set(CPACK_PROJECT_CONFIG_FILE "${control}/shlibdeps.cmake")
  file(WRITE "${CPACK_PROJECT_CONFIG_FILE}" "set(SHLIBDEPS_EXECUTABLE \"${shlibdeps}\")\n")
endif()
if(suggested)
  list(JOIN suggested ", " CPACK_DEBIAN_PACKAGE_SUGGESTS)
endif()
include(CPack)
