set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
add_subdirectory(driver)
add_subdirectory(qopt)
add_subdirectory(qrun)
