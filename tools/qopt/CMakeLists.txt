add_executable(qopt expect.c main.c options.c output.c schedule.c)
target_link_libraries(qopt PRIVATE qv_driver)
install(TARGETS qopt)
