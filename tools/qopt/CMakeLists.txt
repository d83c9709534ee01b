add_library(qv_qopt OBJECT expect.c main.c options.c output.c schedule.c)
target_link_libraries(qv_qopt PRIVATE qv_catalyst qv_codegen qv_session)
target_link_libraries(qvmap_compiler PRIVATE qv_qopt)

add_executable(qopt launcher.c)
target_link_libraries(qopt PRIVATE qv_plugin_loader)
target_link_options(qopt PRIVATE LINKER:--as-needed)
install(TARGETS qopt)
