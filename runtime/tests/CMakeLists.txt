# These two do without Check, as the GPU's conformance program does.
add_library(qv_runtime_test_helpers STATIC EXCLUDE_FROM_ALL
  circuit.c derivative.c edges.c families.c helpers.c observable.c question.c reference.c thread_ranks.c)
target_include_directories(qv_runtime_test_helpers PUBLIC . ../src)
target_link_libraries(qv_runtime_test_helpers PUBLIC qvmap_static m)
add_library(qv_conformance_cases OBJECT EXCLUDE_FROM_ALL conformance.c conformance_cases.c cpu_trial.c gradient_cases.c)
target_link_libraries(qv_conformance_cases PUBLIC qv_runtime_test_helpers)
add_library(qv_shot_cases OBJECT EXCLUDE_FROM_ALL shot_cases.c shot_statistics.c shot_trial.c)
target_link_libraries(qv_shot_cases PUBLIC qv_runtime_test_helpers)

if(NOT QVMAP_TESTS)
  return()
endif()

add_library(qv_runtime_test_support STATIC support.c)
target_link_libraries(qv_runtime_test_support PUBLIC qv_runtime_test_helpers PkgConfig::Check)

foreach(name allocation conflicts conformance cores executable gradient host_memory layouts limits pauli_sum plan plan_counts program random ranks results sharing shelves stream)
  qv_add_test(runtime_${name}_test SOURCES ${name}_test.c LINK qv_runtime_test_support)
endforeach()
qv_add_test(runtime_shots_test SOURCES shots_test.c LINK qv_runtime_test_support qv_shot_cases)
qv_add_test(runtime_gradient_conformance_test SOURCES conformance_test.c LINK qv_runtime_test_support)
target_link_libraries(runtime_conformance_test PRIVATE qv_conformance_cases)
target_link_libraries(runtime_gradient_conformance_test PRIVATE qv_conformance_cases)
# Under the sanitizers, every seventh trial: the cases choose their variants by smaller divisors.
set(step TEST_STEP=$<IF:$<BOOL:${QVMAP_SANITIZE}>,7,1>)
target_compile_definitions(runtime_conformance_test PRIVATE TEST_CASES=conformance_cases ${step})
target_compile_definitions(runtime_gradient_conformance_test PRIVATE TEST_CASES=gradient_cases ${step})

foreach(function malloc calloc realloc aligned_alloc posix_memalign madvise pthread_create)
  target_link_options(runtime_allocation_test PRIVATE LINKER:--wrap=${function})
endforeach()

# The example of docs/c-api.md, against the shared library. The number is sin(t/2)^2.
add_executable(runtime_example ${PROJECT_SOURCE_DIR}/examples/sweep.c)
target_link_libraries(runtime_example PRIVATE qvmap)
add_test(NAME runtime_example COMMAND runtime_example)
set_tests_properties(runtime_example PROPERTIES LABELS example
                     PASS_REGULAR_EXPRESSION "t = 2.0: P\\(11\\) = 0.708073")
