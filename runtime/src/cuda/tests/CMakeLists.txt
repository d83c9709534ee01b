# qvmap-conformance needs neither Check nor MLIR, so that any machine with a GPU can build it.
add_library(qv_cuda_test_batch OBJECT batch.c)
target_link_libraries(qv_cuda_test_batch PUBLIC qv_runtime_test_helpers)
add_executable(qvmap-conformance call_cases.c derivative_cases.c kernel_cases.c main.c shot_cases.c size_cases.c trial.c)
target_link_libraries(qvmap-conformance PRIVATE
  qv_conformance_cases qv_contraction_cases qv_dynamic_cases qv_shot_cases qv_tensor_cases
  qv_cuda_test_batch)
set_target_properties(qvmap-conformance PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")

if(NOT QVMAP_TESTS)
  return()
endif()

add_library(qv_cuda_mock SHARED mock/cublas.c mock/device.c mock/link.c mock/memory.c mock/queue.c)
target_include_directories(qv_cuda_mock PRIVATE ../..)
target_include_directories(qv_cuda_mock SYSTEM PUBLIC "${QV_CUDA_INCLUDE_DIR}")
target_link_libraries(qv_cuda_mock PRIVATE qv_cuda_emulator Threads::Threads m)
set_target_properties(qv_cuda_mock PROPERTIES LINKER_LANGUAGE C)

add_dependencies(unit_tests qvmap-conformance qv_cuda_mock)
add_test(NAME cuda_conformance COMMAND qvmap-conformance --quick --all-gpus)
set_tests_properties(cuda_conformance PROPERTIES LABELS unit TIMEOUT 900 ENVIRONMENT
  "QVMAP_CUDA_DRIVER=$<TARGET_FILE:qv_cuda_mock>;QVMAP_CUBLAS=$<TARGET_FILE:qv_cuda_mock>;QVMAP_MOCK_GPUS=2")
# The mock interprets the generated PTX, which is slow, and has ptxas check each new kind of line.
cmake_path(REPLACE_FILENAME QV_NVCC ptxas OUTPUT_VARIABLE ptxas)
add_test(NAME cuda_jit_conformance COMMAND qvmap-conformance --quick --jit --share 0/17)
set_tests_properties(cuda_jit_conformance PROPERTIES LABELS unit TIMEOUT 900 ENVIRONMENT
  "QVMAP_CUDA_DRIVER=$<TARGET_FILE:qv_cuda_mock>;QVMAP_MOCK_PTXAS=$<$<NOT:$<BOOL:${QVMAP_SANITIZE}>>:${ptxas}>")

foreach(name auto fault pipeline tier)
  qv_add_test(cuda_${name}_test SOURCES ${name}_test.c fixture.c ../../host/tests/heap_watch.c
              LINK qv_cuda_test_batch qv_runtime_test_support qv_cuda_mock)
  target_compile_definitions(cuda_${name}_test PRIVATE MOCK_PATH="$<TARGET_FILE:qv_cuda_mock>")
  foreach(function malloc calloc reallocarray posix_memalign)
    target_link_options(cuda_${name}_test PRIVATE LINKER:--wrap=${function})
  endforeach()
endforeach()
