# BLAKE3 is LLVM's, so what links these also links one of the forms of MLIR.
add_library(qv_store STATIC disk.c folder.c memory.c store.c)
target_include_directories(qv_store PUBLIC .. ../include PRIVATE ../../../runtime/src)
target_link_libraries(qv_store PUBLIC qv_mlir qvmap_static)

unset(CMAKE_RUNTIME_OUTPUT_DIRECTORY)
qv_add_test(store_test SOURCES tests/store_test.c LINK qv_store qv_mlir_static)
