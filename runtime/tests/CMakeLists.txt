if(NOT QVMAP_TESTS)
  return()
endif()

add_library(qv_runtime_test_support STATIC
  circuit.c conformance.c observable.c question.c reference.c support.c)
target_include_directories(qv_runtime_test_support PUBLIC ../src)
target_link_libraries(qv_runtime_test_support PUBLIC qvmap_static PkgConfig::Check m)

foreach(name allocation conformance executable limits plan program results)
  qv_add_test(runtime_${name}_test SOURCES ${name}_test.c LINK qv_runtime_test_support)
endforeach()

foreach(function malloc calloc realloc aligned_alloc posix_memalign pthread_create)
  target_link_options(runtime_allocation_test PRIVATE LINKER:--wrap=${function})
endforeach()

# The example of docs/c-api.md, against the shared library. The number is sin(t/2)^2.
add_executable(runtime_example ${PROJECT_SOURCE_DIR}/examples/sweep.c)
target_link_libraries(runtime_example PRIVATE qvmap)
add_test(NAME runtime_example COMMAND runtime_example)
set_tests_properties(runtime_example PROPERTIES LABELS example
                     PASS_REGULAR_EXPRESSION "t = 2.0: P\\(11\\) = 0.708073")
