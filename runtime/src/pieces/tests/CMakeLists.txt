if(TARGET qvmap-conformance)
  target_sources(qvmap-conformance PRIVATE gpu_cases.c)
endif()

if(NOT QVMAP_TESTS)
  return()
endif()

qv_add_test(runtime_pieces_conformance_test SOURCES conformance_test.c trial.c
            LINK qv_runtime_test_support qv_conformance_cases)
qv_add_test(runtime_pieces_test SOURCES pieces_test.c trial.c LINK qv_runtime_test_support)
