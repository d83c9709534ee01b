# What the benchmarks load to call libqvmap, with the loops that measure a CPU's peaks.
# It lies beside the library, so that the two can be
# copied to a GPU's machine together.
add_library(qvmap_gpu_adapter MODULE EXCLUDE_FROM_ALL adapter.c ../peaks.c ../scale/traffic.c)
set_target_properties(qvmap_gpu_adapter PROPERTIES
  PREFIX "" LIBRARY_OUTPUT_DIRECTORY $<TARGET_FILE_DIR:qvmap> BUILD_RPATH_USE_ORIGIN ON)
target_include_directories(qvmap_gpu_adapter PRIVATE ${PROJECT_SOURCE_DIR}/runtime/src)
target_link_libraries(qvmap_gpu_adapter PRIVATE qvmap)
