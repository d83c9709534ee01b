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

set(QVMAP_CUDA_ARCHITECTURES "80;90" CACHE STRING
    "The GPUs to compile machine code for; later ones get PTX")
# The kernels use nothing of a later GPU, so all share the oldest's PTX, which takes half the time.
set(architectures ${QVMAP_CUDA_ARCHITECTURES})
list(SORT architectures COMPARE NATURAL)
list(GET architectures 0 oldest)
set(QV_CUDA_PTX_TARGET compute_${oldest} CACHE INTERNAL "")
set(targets -gencode=arch=compute_${oldest},code=compute_${oldest})
foreach(architecture IN LISTS architectures)
  list(APPEND targets -gencode=arch=compute_${oldest},code=sm_${architecture})
endforeach()
set(QV_CUDA_TARGETS ${targets} CACHE INTERNAL "")
set(QVMAP_CUDA_FATBIN "" CACHE FILEPATH "Another build's kernels.fatbin, to save compiling it again")

# qv_add_gpu_module(NAME SOURCE FILE.cu [OPTIONS ...]): kernels in a fatbin of their own, embedded as
# qv_fatbin_NAME, and compiled for the emulator too. See runtime/src/cuda/module.h. A NAME.fatbin
# beside QVMAP_CUDA_FATBIN is taken as it is.
function(qv_add_gpu_module name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "SOURCE" "OPTIONS")
  cmake_path(ABSOLUTE_PATH arg_SOURCE)
  set(runtime "${PROJECT_SOURCE_DIR}/runtime")
  get_target_property(folder qv_cuda_engine BINARY_DIR)
  cmake_path(REPLACE_FILENAME QVMAP_CUDA_FATBIN ${name}.fatbin OUTPUT_VARIABLE fatbin)
  if(NOT QVMAP_CUDA_FATBIN OR NOT EXISTS "${fatbin}")
    set(fatbin "${folder}/${name}.fatbin")
    add_custom_command(OUTPUT "${fatbin}"
      COMMAND "${QV_NVCC}" -std=c++17 -O3 ${QV_CUDA_TARGETS} ${arg_OPTIONS}
              "-I${runtime}/include" "-I${runtime}/src" -MD -MF "${fatbin}.d"
              -fatbin "${arg_SOURCE}" -o "${fatbin}"
      DEPENDS "${arg_SOURCE}" DEPFILE "${fatbin}.d"
      COMMENT "Compiling the GPU's ${name} kernels" VERBATIM)
    add_custom_target(qv_fatbin_${name} DEPENDS "${fatbin}")
    add_dependencies(qv_cuda_engine qv_fatbin_${name})
  endif()
  set(embedder "${folder}/${name}_fatbin.c")
  configure_file("${runtime}/src/cuda/module_fatbin.c.in" "${embedder}" @ONLY)
  target_sources(qv_cuda_engine PRIVATE "${embedder}")
  set_source_files_properties("${embedder}" TARGET_DIRECTORY qv_cuda_engine
                              PROPERTIES OBJECT_DEPENDS "${fatbin}")
  if(TARGET qv_cuda_emulator)
    set(emulated "${folder}/${name}_emulated.cc")
    file(CONFIGURE OUTPUT "${emulated}" CONTENT "#include \"${arg_SOURCE}\"\n")
    target_sources(qv_cuda_emulator PRIVATE "${emulated}")
  endif()
endfunction()
