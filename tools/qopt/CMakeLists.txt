add_library(qv_qopt OBJECT
  depfile.c
  embed/embed.c
  embed/header.c
  embed/kernels.c
  embed/name.c
  embed/object.c
  expect.c
  main.c
  options.c
  output.c
  schedule.c)
# An object file's package is written by the runtime's own code, which also reads it.
target_include_directories(qv_qopt PRIVATE . ../driver ../../passes ../../runtime/src)
target_link_libraries(qv_qopt PRIVATE qv_catalyst qv_codegen qv_kernels qv_session)
target_link_libraries(qvmap_compiler PRIVATE qv_qopt)

add_executable(qopt launcher.c)
target_link_libraries(qopt PRIVATE qv_plugin_loader)
target_link_options(qopt PRIVATE LINKER:--as-needed)
install(TARGETS qopt EXPORT qvmap)
