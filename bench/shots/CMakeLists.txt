# It needs only the runtime, so that it can be copied to a GPU's machine.
add_executable(qvmap-bench-shots EXCLUDE_FROM_ALL main.c)
set_target_properties(qvmap-bench-shots PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
target_link_libraries(qvmap-bench-shots PRIVATE qvmap_static)
