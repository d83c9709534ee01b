# Runs contractions of tensor networks. It may use both back ends' threads and queues, and knows
# nothing of circuits.
target_sources(qvmap_objects PRIVATE
  budget.c
  check.c
  contractor.c
  convoy.c
  costs.c
  cpu.c
  cuts.c
  encode.c
  entries.c
  nodes.c
  places.c
  recipe.c
  run.c
  stages.c)

macro(add_tile_kernel isa vector_bytes)
  foreach(bits 64 32)
    set(kernel qv_tile_${isa}_f${bits})
    math(EXPR real_bytes "${bits} / 8")
    add_library(${kernel} OBJECT kernels/cpu.c)
    target_include_directories(${kernel} PRIVATE ../../include ..)
    target_compile_definitions(${kernel} PRIVATE
      QV_TILE_KERNEL=${kernel} QV_VECTOR_BYTES=${vector_bytes} QV_REAL_BYTES=${real_bytes})
    target_compile_options(${kernel} PRIVATE -ffp-contract=fast -Wno-psabi ${ARGN})
    if(QVMAP_SANITIZE AND NOT "${isa}" STREQUAL portable)
      target_compile_options(${kernel} PRIVATE -fno-sanitize=undefined)
    endif()
    list(APPEND objects $<TARGET_OBJECTS:${kernel}>)
  endforeach()
endmacro()

add_tile_kernel(portable 16)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(avx2 -mavx2 -mfma -mbmi -mbmi2)
  add_tile_kernel(avx2 32 ${avx2})
  add_tile_kernel(avx512 64 ${avx2} -mavx512f -mavx512dq -mavx512vl -mprefer-vector-width=512)
endif()
set(objects ${objects} PARENT_SCOPE)

if(QV_HAS_CUDA)
  target_sources(qvmap_objects PRIVATE cublas.c gpu.c)
  qv_add_gpu_module(contract SOURCE kernels/gpu.cu)
else()
  target_sources(qvmap_objects PRIVATE gpu_absent.c)
endif()
