if(NOT TARGET OpenBLAS::Headers)
  qv_fail_for_missing("OpenBLAS")
endif()

# What both the driver and its plugin need.
add_library(qv_session STATIC print_diagnostic.c session.c source.c)
target_include_directories(qv_session PUBLIC include)
target_link_libraries(qv_session PUBLIC qv_contract qv_frontend qv_passes)

# The plugin lies at the same place from bin/, in the build tree and once installed.
set(plugin_folder "${CMAKE_INSTALL_LIBDIR}/qvmap")
file(RELATIVE_PATH plugin_from_bin "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}/qvmap")
add_library(qvmap_compiler MODULE plugin/compile.c)
target_include_directories(qvmap_compiler PRIVATE . ../../passes)
target_link_libraries(qvmap_compiler PRIVATE qv_catalyst qv_codegen qv_outline qv_session
                      qv_mlir_$<IF:$<CONFIG:Release>,whole,shared>)
# Exporting the archives' symbols would keep all of them in the link.
target_link_options(qvmap_compiler PRIVATE LINKER:--exclude-libs,ALL)
if(NOT QVMAP_SANITIZE AND NOT QVMAP_FUZZ) # whose runtimes come from the program
  target_link_options(qvmap_compiler PRIVATE LINKER:--no-undefined)
endif()
set_target_properties(qvmap_compiler PROPERTIES
  PREFIX ""
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin/${plugin_from_bin}"
  INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS qvmap_compiler LIBRARY DESTINATION "${plugin_folder}")

add_library(qv_plugin_loader STATIC plugin/load.c plugin/trust.c)
target_include_directories(qv_plugin_loader PUBLIC .)
target_link_libraries(qv_plugin_loader PUBLIC qv_session qv_contract ${CMAKE_DL_LIBS})
add_dependencies(qv_plugin_loader qvmap_compiler)
file(REAL_PATH "${PROJECT_BINARY_DIR}" build_folder)
target_compile_definitions(qv_plugin_loader PRIVATE
  QV_BUILD_FOLDER="${build_folder}" QV_PLUGINS_FROM_BIN="${plugin_from_bin}"
  QV_VERSION="${PROJECT_VERSION}" $<$<BOOL:${SKBUILD}>:QV_IN_WHEEL>)

add_subdirectory(cache)

add_library(qv_driver STATIC driver.c workshop.c)
# It makes functions with the runtime's call/frame.h.
target_include_directories(qv_driver PUBLIC include PRIVATE . ../../runtime/src)
target_link_libraries(qv_driver PUBLIC qv_session
                                PRIVATE qv_cache qv_plugin_loader)

# build/bin is for the tools alone.
unset(CMAKE_RUNTIME_OUTPUT_DIRECTORY)
add_subdirectory(kernels)
qv_add_test(function_test
  SOURCES tests/function_harness.c tests/function_memory_test.c tests/function_test.c
  LINK qv_driver qv_mlir_static)
qv_add_test(driver_test
  SOURCES tests/driver_test.c tests/workshop_test.c
  LINK qv_driver qv_plugin_loader qv_mlir_static)
