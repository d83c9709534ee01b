# The codec. It may use the back ends' threads and queues, and knows nothing of circuits.
target_sources(qvmap_objects PRIVATE body.c)

# Every instruction set must round as the GPU does, so no product is fused with a sum.
macro(add_codec_kernels isa vector_bytes)
  foreach(bits 64 32)
    set(codec qv_codec_${isa}_f${bits})
    math(EXPR real_bytes "${bits} / 8")
    add_library(${codec} OBJECT cpu/kernels.c)
    target_include_directories(${codec} PRIVATE ../../include ..)
    target_compile_definitions(${codec} PRIVATE
      QV_CODEC=${codec} QV_VECTOR_BYTES=${vector_bytes} QV_REAL_BYTES=${real_bytes})
    target_compile_options(${codec} PRIVATE -ffp-contract=off ${ARGN})
    if(QVMAP_SANITIZE AND NOT "${isa}" STREQUAL portable)
      target_compile_options(${codec} PRIVATE -fno-sanitize=undefined)
    endif()
    list(APPEND objects $<TARGET_OBJECTS:${codec}>)
  endforeach()
endmacro()

add_codec_kernels(portable 16)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_codec_kernels(avx2 32 -mavx2 -mbmi -mbmi2)
  add_codec_kernels(avx512 64 -mbmi -mbmi2 -mavx512f -mavx512dq -mavx512vl -mprefer-vector-width=512)
endif()
set(objects ${objects} PARENT_SCOPE)
