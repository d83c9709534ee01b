# What the benchmark loads to call qvmap. It goes through the driver, as qrun does.
add_library(qvmap_worker MODULE EXCLUDE_FROM_ALL engines/qvmap_worker.c vmap/worker.c)
set_target_properties(qvmap_worker PROPERTIES PREFIX "")
target_link_libraries(qvmap_worker PRIVATE qv_driver qv_mlir_static)
# Exporting MLIR's symbols would keep all of MLIR in the link.
target_link_options(qvmap_worker PRIVATE LINKER:--exclude-libs,ALL LINKER:--no-undefined)

# ./dev bench --only start links it with each circuit.
add_library(bench_embedded STATIC EXCLUDE_FROM_ALL start/embedded.c)
target_link_libraries(bench_embedded PRIVATE qvmap)
