# It needs only the runtime, so that it can be copied to a GPU's machine.
add_executable(qvmap-bench-codec EXCLUDE_FROM_ALL main.c)
set_target_properties(qvmap-bench-codec PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
target_link_libraries(qvmap-bench-codec PRIVATE qvmap_static m)
