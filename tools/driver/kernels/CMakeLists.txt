# The second tier's kernels: the driver's side, the child process, and its part of the plugin.
target_sources(qv_driver PRIVATE child.c source.c)
target_sources(qvmap_compiler PRIVATE entry.c)
target_link_libraries(qvmap_compiler PRIVATE qv_kernels)

add_executable(qvmap_generator generator.c)
target_include_directories(qvmap_generator PRIVATE .. ../../../runtime/include)
target_link_libraries(qvmap_generator PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(qvmap_generator PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "$<TARGET_PROPERTY:qvmap_compiler,LIBRARY_OUTPUT_DIRECTORY>")
add_dependencies(qv_driver qvmap_generator)
install(TARGETS qvmap_generator RUNTIME DESTINATION "${plugin_folder}")
