set(samples "${CMAKE_CURRENT_SOURCE_DIR}/samples")
if(QVMAP_TESTS)
  qv_add_test(runtime_embed_test SOURCES embed_test.c LINK qv_contract qv_runtime_test_support)
  target_compile_definitions(runtime_embed_test PRIVATE SAMPLES="${samples}")
  if(TARGET qv_cuda_mock)
    add_dependencies(runtime_embed_test qv_cuda_mock)
    target_include_directories(runtime_embed_test SYSTEM PRIVATE "${QV_CUDA_INCLUDE_DIR}")
    target_compile_definitions(runtime_embed_test PRIVATE MOCK_PATH="$<TARGET_FILE:qv_cuda_mock>")
  endif()
endif()

qv_add_fuzzer(runtime_package_fuzzer SEEDS "${samples}" RUNS 10000
  SOURCES package_fuzzer.c ../../format/tests/round_trip.c
  LINK qv_contract qv_runtime_test_helpers ARGS -max_len=2048)
