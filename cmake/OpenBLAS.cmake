# The target OpenBLAS::OpenBLAS, where the library is installed.
#
# Link it only into code that multiplies matrices: loading it starts a thread for each core.
find_library(QVMAP_OPENBLAS_LIBRARY openblas DOC "OpenBLAS")
find_path(QVMAP_OPENBLAS_INCLUDE_DIR openblas_config.h PATH_SUFFIXES openblas
          DOC "The folder of OpenBLAS's cblas.h")

if(QVMAP_OPENBLAS_LIBRARY AND QVMAP_OPENBLAS_INCLUDE_DIR)
  add_library(OpenBLAS::OpenBLAS UNKNOWN IMPORTED)
  set_target_properties(OpenBLAS::OpenBLAS PROPERTIES
    IMPORTED_LOCATION "${QVMAP_OPENBLAS_LIBRARY}"
    INTERFACE_INCLUDE_DIRECTORIES "${QVMAP_OPENBLAS_INCLUDE_DIR}")
  message(STATUS "Found OpenBLAS: ${QVMAP_OPENBLAS_LIBRARY}")
else()
  message(STATUS "OpenBLAS was not found (Debian: libopenblas-dev)")
endif()
