# The CUDA back end. It takes only headers from the toolkit, and loads the driver when it is asked.
include(Cuda)
if(NOT QV_HAS_CUDA)
  target_sources(qvmap_objects PRIVATE absent.c)
  return()
endif()

add_subdirectory(engine)
target_sources(qvmap_objects PRIVATE
  block.c
  calls.c
  compile.c
  device.c
  driver.c
  gpu.c
  manifest.c
  module.c
  pack.c
  run.c
  runner.c
  special.c
  steps.c
  transfer.c)
target_include_directories(qvmap_objects SYSTEM PRIVATE "${QV_CUDA_INCLUDE_DIR}")
if(EXISTS "${QV_CUDA_INCLUDE_DIR}/nvtx3/nvToolsExt.h")
  target_compile_definitions(qvmap_objects PRIVATE QV_HAS_NVTX)
endif()
set(objects ${objects} $<TARGET_OBJECTS:qv_cuda_engine> PARENT_SCOPE)
set(libraries ${libraries} ${CMAKE_DL_LIBS} PARENT_SCOPE)
