# The target OpenBLAS::Headers, where the library is installed.
#
# Nothing links the library, because loading it starts a thread for each core. Code that multiplies
# matrices opens it when it first needs it; QV_OPENBLAS_LIBRARY is where the build found it.
find_library(QVMAP_OPENBLAS_LIBRARY openblas DOC "OpenBLAS")
find_path(QVMAP_OPENBLAS_INCLUDE_DIR openblas_config.h PATH_SUFFIXES openblas
          DOC "The folder of OpenBLAS's cblas.h")

if(QVMAP_OPENBLAS_LIBRARY AND QVMAP_OPENBLAS_INCLUDE_DIR)
  # Debian's plain cblas.h may be another BLAS's, and the link to this header leads to OpenBLAS's.
  file(REAL_PATH "${QVMAP_OPENBLAS_INCLUDE_DIR}/openblas_config.h" openblas_header)
  cmake_path(GET openblas_header PARENT_PATH openblas_folder)
  add_library(OpenBLAS::Headers INTERFACE IMPORTED)
  set_target_properties(OpenBLAS::Headers PROPERTIES
    INTERFACE_COMPILE_DEFINITIONS QV_OPENBLAS_LIBRARY="${QVMAP_OPENBLAS_LIBRARY}"
    INTERFACE_INCLUDE_DIRECTORIES "${openblas_folder}")
  message(STATUS "Found OpenBLAS: ${QVMAP_OPENBLAS_LIBRARY}")
else()
  message(STATUS "OpenBLAS was not found (Debian: libopenblas-dev)")
endif()
