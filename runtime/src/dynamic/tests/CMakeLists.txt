# The GPU's conformance program runs these cases too.
add_library(qv_dynamic_cases OBJECT EXCLUDE_FROM_ALL cases.c random_cases.c story.c trial.c)
target_link_libraries(qv_dynamic_cases PUBLIC qv_runtime_test_helpers)

if(NOT QVMAP_TESTS)
  return()
endif()

qv_add_test(runtime_dynamic_test SOURCES dynamic_test.c ../../host/tests/heap_watch.c
            LINK qv_runtime_test_support qv_dynamic_cases qv_shot_cases)
foreach(function malloc calloc reallocarray posix_memalign)
  target_link_options(runtime_dynamic_test PRIVATE LINKER:--wrap=${function})
endforeach()
