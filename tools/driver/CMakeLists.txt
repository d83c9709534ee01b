add_library(qv_driver STATIC driver.c function.c print_diagnostic.c session.c source.c)
target_include_directories(qv_driver PUBLIC include)
target_link_libraries(qv_driver PUBLIC qv_passes PRIVATE qv_frontend)

# build/bin is for the tools alone.
unset(CMAKE_RUNTIME_OUTPUT_DIRECTORY)
qv_add_test(driver_test SOURCES tests/driver_test.c LINK qv_driver qv_mlir_static)
