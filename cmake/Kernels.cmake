# The CPU's kernels: each source is compiled for every instruction set, in both precisions.
# runtime/src/cpu/device.c chooses among them by the same features.
set(qv_instruction_sets portable)
set(qv_portable_bytes 16)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(APPEND qv_instruction_sets avx2 avx512)
  set(qv_avx2_bytes 32)
  set(qv_avx2_options -mavx2 -mfma -mbmi -mbmi2)
  set(qv_avx512_bytes 64)
  set(qv_avx512_options ${qv_avx2_options} -mavx512f -mavx512dq -mavx512vl -mprefer-vector-width=512)
endif()

# qv_add_kernels(PREFIX SOURCE FILE.c SYMBOL MACRO [OPTIONS ...]): an object library PREFIX_ISA_fBITS
# for each variant, in which MACRO is that name. It appends their objects to `objects`.
function(qv_add_kernels prefix)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "SOURCE;SYMBOL" "OPTIONS")
  set(runtime "${PROJECT_SOURCE_DIR}/runtime")
  foreach(isa IN LISTS qv_instruction_sets)
    foreach(bits 64 32)
      set(name ${prefix}_${isa}_f${bits})
      math(EXPR real_bytes "${bits} / 8")
      add_library(${name} OBJECT ${arg_SOURCE})
      target_include_directories(${name} PRIVATE "${runtime}/include" "${runtime}/src")
      target_compile_definitions(${name} PRIVATE
        ${arg_SYMBOL}=${name} QV_VECTOR_BYTES=${qv_${isa}_bytes} QV_REAL_BYTES=${real_bytes})
      target_compile_options(${name} PRIVATE ${arg_OPTIONS} ${qv_${isa}_options})
      # UBSan makes the wide kernels slow to compile. The portable ones are the same source, and keep it.
      if(QVMAP_SANITIZE AND NOT isa STREQUAL portable)
        target_compile_options(${name} PRIVATE -fno-sanitize=undefined)
      endif()
      # clang-tidy reads a file once for each of its commands. Three cover each set and precision.
      if(NOT name MATCHES "portable_f64|avx2_f32|avx512_f64")
        set_target_properties(${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
      endif()
      list(APPEND objects $<TARGET_OBJECTS:${name}>)
    endforeach()
  endforeach()
  set(objects ${objects} PARENT_SCOPE)
endfunction()
