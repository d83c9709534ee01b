# It rewrites MLIR, so it shares the passes' wrappers of the C API.
add_library(qv_catalyst STATIC import.c)
target_include_directories(qv_catalyst PUBLIC ../include PRIVATE . ../../passes)
target_link_libraries(qv_catalyst PUBLIC qv_passes)

add_subdirectory(stage)
