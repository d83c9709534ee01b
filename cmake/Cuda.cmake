# Finds the CUDA toolkit. Only its compiler and cuda.h are used: nothing links to it.
# Sets QV_HAS_CUDA, QV_NVCC and QV_CUDA_INCLUDE_DIR.
include_guard(GLOBAL)

set(QVMAP_CUDA AUTO CACHE STRING "Build the CUDA back end: ON, OFF, or AUTO if a toolkit is found")
set_property(CACHE QVMAP_CUDA PROPERTY STRINGS AUTO ON OFF)
set(QV_HAS_CUDA OFF CACHE INTERNAL "")
if(NOT QVMAP_CUDA)
  return()
endif()

find_program(QV_NVCC nvcc HINTS ${CUDAToolkit_ROOT} ENV CUDAToolkit_ROOT ENV CUDA_PATH
             PATHS /usr/local/cuda PATH_SUFFIXES bin DOC "The CUDA compiler")
if(QV_NVCC)
  file(REAL_PATH "${QV_NVCC}" qv_real_nvcc)
  cmake_path(GET qv_real_nvcc PARENT_PATH qv_cuda_bin)
  find_path(QV_CUDA_INCLUDE_DIR cuda.h HINTS "${qv_cuda_bin}/../include"
            DOC "The folder of the CUDA driver's header")
endif()

if(QV_NVCC AND QV_CUDA_INCLUDE_DIR)
  set(QV_HAS_CUDA ON CACHE INTERNAL "")
  message(STATUS "CUDA back end: ${QV_NVCC}")
elseif(QVMAP_CUDA STREQUAL AUTO AND SKBUILD)
  message(WARNING "This wheel will run on the CPU alone, as nvcc or cuda.h was not found. For the "
                  "GPU's kernels, put nvcc on the PATH or set CUDAToolkit_ROOT, and build again.")
elseif(QVMAP_CUDA STREQUAL AUTO)
  message(STATUS "CUDA back end: left out, as no toolkit was found")
else()
  message(FATAL_ERROR "QVMAP_CUDA is ON, but nvcc or cuda.h was not found; set CUDAToolkit_ROOT")
endif()
