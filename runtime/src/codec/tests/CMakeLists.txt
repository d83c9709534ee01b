add_library(qv_codec_test_arrays OBJECT EXCLUDE_FROM_ALL arrays.c)
target_link_libraries(qv_codec_test_arrays PUBLIC qv_runtime_test_helpers)

if(TARGET qvmap-conformance)
  target_sources(qvmap-conformance PRIVATE gpu_cases.c)
  target_include_directories(qvmap-conformance SYSTEM PRIVATE "${QV_CUDA_INCLUDE_DIR}")
  target_link_libraries(qvmap-conformance PRIVATE qv_codec_test_arrays)
endif()

if(QVMAP_TESTS)
  qv_add_test(runtime_codec_test SOURCES codec_test.c plain_decoder.c ../../host/tests/heap_watch.c
              LINK qv_codec_test_arrays qv_runtime_test_support)
  target_compile_definitions(runtime_codec_test PRIVATE SAMPLES="${CMAKE_CURRENT_SOURCE_DIR}/samples")
  foreach(function malloc calloc reallocarray posix_memalign)
    target_link_options(runtime_codec_test PRIVATE LINKER:--wrap=${function})
  endforeach()
endif()

if(TARGET qv_cuda_mock)
  qv_add_test(cuda_codec_test SOURCES driver_test.c ../../cuda/tests/fixture.c
              LINK qv_codec_test_arrays qv_cuda_test_batch qv_runtime_test_support qv_cuda_mock)
  target_compile_definitions(cuda_codec_test PRIVATE MOCK_PATH="$<TARGET_FILE:qv_cuda_mock>")
endif()

qv_add_fuzzer(runtime_codec_fuzzer SEEDS "${CMAKE_CURRENT_SOURCE_DIR}/samples" RUNS 5000
  SOURCES decoder_fuzzer.c LINK qv_runtime_test_helpers ARGS -max_len=4096)
