if(QVMAP_TESTS)
  qv_add_test(runtime_format_test SOURCES format_test.c ../../dynamic/tests/story.c
              LINK qv_runtime_test_support)
  target_compile_definitions(runtime_format_test PRIVATE
    SAMPLES="${CMAKE_CURRENT_SOURCE_DIR}/samples")
endif()

qv_add_fuzzer(runtime_program_fuzzer SEEDS "${CMAKE_CURRENT_SOURCE_DIR}/samples" RUNS 10000
  SOURCES program_fuzzer.c round_trip.c LINK qv_runtime_test_helpers ARGS -max_len=1024)
