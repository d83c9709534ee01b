# BLAKE3 is LLVM's, so what links these also links one of the forms of MLIR.
add_library(qv_store STATIC disk.c folder.c memory.c store.c)
target_include_directories(qv_store PUBLIC .. ../include PRIVATE ../../../runtime/src)
target_link_libraries(qv_store PUBLIC qv_mlir qvmap_static)

unset(CMAKE_RUNTIME_OUTPUT_DIRECTORY)
qv_add_test(store_test SOURCES tests/store_test.c LINK qv_store qv_mlir_static)

# The plugin needs this part too.
add_library(qv_outline STATIC outline.c outline_built.c outline_printed.c)
target_include_directories(qv_outline PUBLIC .. ../../../passes)
target_link_libraries(qv_outline PUBLIC qv_passes)

# A version number would let a build between releases load what an older one compiled.
set(patterns "")
foreach(folder frontend passes runtime tools/driver)
  list(APPEND patterns "${PROJECT_SOURCE_DIR}/${folder}/*.[ch]")
endforeach()
file(GLOB_RECURSE sources RELATIVE "${PROJECT_SOURCE_DIR}" CONFIGURE_DEPENDS ${patterns})
list(FILTER sources EXCLUDE REGEX "/(tests|fuzz)/")
list(TRANSFORM sources PREPEND "${PROJECT_SOURCE_DIR}/")
list(APPEND sources "${QVMAP_LLVM_ROOT}/lib/libLLVMSupport.a")
list(JOIN sources "\n" lines)
string(JOIN " " toolchain ${PROJECT_VERSION} ${CMAKE_SYSTEM_PROCESSOR} ${CMAKE_C_COMPILER_ID}
       ${CMAKE_C_COMPILER_VERSION} ${CMAKE_BUILD_TYPE} ${CMAKE_C_FLAGS})
set(identity "${CMAKE_CURRENT_BINARY_DIR}/identity")
file(CONFIGURE OUTPUT "${identity}.txt" CONTENT "@toolchain@\n@lines@\n" @ONLY)
add_custom_command(OUTPUT "${identity}.c"
  COMMAND "${CMAKE_COMMAND}" "-DLIST=${identity}.txt" "-DOUTPUT=${identity}.c"
          -P "${CMAKE_CURRENT_SOURCE_DIR}/identity.cmake"
  DEPENDS identity.cmake "${identity}.txt" ${sources}
  VERBATIM)

add_library(qv_cache STATIC code_compiled.c code_program.c codec.c entry.c lookup.c "${identity}.c")
target_include_directories(qv_cache PRIVATE ../../../runtime/src)
target_link_libraries(qv_cache PUBLIC qv_store qv_outline qv_plugin_loader)
qv_add_test(lookup_test SOURCES tests/lookup_test.c LINK qv_driver qv_cache qv_mlir_static)
