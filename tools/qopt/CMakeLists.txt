add_executable(qopt expect.c main.c options.c output.c schedule.c)
target_link_libraries(qopt PRIVATE qv_catalyst qv_codegen qv_driver qv_mlir_shared)
set_target_properties(qopt PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS qopt)
