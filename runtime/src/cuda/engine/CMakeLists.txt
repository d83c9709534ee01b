# The GPU engine. It may use the planner, and never the driver.
set(includes "${PROJECT_SOURCE_DIR}/runtime/include" "${PROJECT_SOURCE_DIR}/runtime/src")

set(fatbin "${CMAKE_CURRENT_BINARY_DIR}/kernels.fatbin")
file(GLOB kernel_sources CONFIGURE_DEPENDS kernels/* angles.h shot_call.h ../../shots/*.h)
list(TRANSFORM includes PREPEND -I OUTPUT_VARIABLE include_flags)
if(QVMAP_CUDA_FATBIN)
  set(fatbin "${QVMAP_CUDA_FATBIN}")
  set_source_files_properties("${fatbin}" PROPERTIES GENERATED ON)
else()
  # Without a jump table, each op would be found by a search.
  add_custom_command(OUTPUT "${fatbin}"
    COMMAND "${QV_NVCC}" -std=c++17 -O3 -fmad=false --threads 2 --jump-table-density 1
            ${QV_CUDA_TARGETS} ${include_flags}
            -fatbin "${CMAKE_CURRENT_SOURCE_DIR}/kernels/kernels.cu" -o "${fatbin}"
    DEPENDS ${kernel_sources} image.h gradient_image.h
            "${PROJECT_SOURCE_DIR}/runtime/include/qvmap/operator.h"
    COMMENT "Compiling the GPU's kernels" VERBATIM)
endif()

# What generated kernels call. As relocatable code, functions stay although no kernel calls them.
cmake_path(REPLACE_FILENAME QVMAP_CUDA_FATBIN parts.ptx OUTPUT_VARIABLE parts)
if(NOT QVMAP_CUDA_FATBIN OR NOT EXISTS "${parts}")
  set(parts "${CMAKE_CURRENT_BINARY_DIR}/parts.ptx")
  add_custom_command(OUTPUT "${parts}"
    COMMAND "${QV_NVCC}" -std=c++17 -O3 -fmad=false -rdc=true -arch=${QV_CUDA_PTX_TARGET} ${include_flags}
            -ptx "${CMAKE_CURRENT_SOURCE_DIR}/kernels/parts.cu" -o "${parts}"
    DEPENDS ${kernel_sources} image.h gradient_image.h
            "${PROJECT_SOURCE_DIR}/runtime/include/qvmap/operator.h"
    COMMENT "Compiling the parts of the GPU's generated kernels" VERBATIM)
endif()

add_library(qv_cuda_engine OBJECT backward.c cells.c chain.c course.c engine.c enqueue.c fatbin.c
            fuse.c image.c launch.c measure.c ops.c readout.c seed.c shape.c shots.c states.c tasks.c
            undo_ops.c undo_passes.c "${fatbin}" ptx/angles.c ptx/bind.c ptx/estimate.c
            ptx/group.c ptx/linear.c ptx/measure.c ptx/module.c ptx/ops.c ptx/parts.c ptx/round.c
            ptx/seat.c ptx/seed.c ptx/table.c ptx/taps.c ptx/text.c "${parts}")
set_source_files_properties(ptx/parts.c PROPERTIES OBJECT_DEPENDS "${parts}"
                            COMPILE_DEFINITIONS QV_PARTS="${parts}")
target_include_directories(qv_cuda_engine PRIVATE ${includes})
set_source_files_properties(fatbin.c PROPERTIES OBJECT_DEPENDS "${fatbin}"
                            COMPILE_DEFINITIONS QV_FATBIN="${fatbin}")

if(QVMAP_TESTS)
  enable_language(CXX)
  add_library(qv_cuda_emulator OBJECT emulator/emulator.cc emulator/launch.cc emulator/fibers.c
              emulator/ptx_read.c emulator/ptx_run.cc)
  target_include_directories(qv_cuda_emulator PRIVATE ${includes})
  target_compile_features(qv_cuda_emulator PRIVATE cxx_std_17)
  # The sanitizers do not follow fibers; compute-sanitizer checks the kernels on a GPU.
  target_compile_options(qv_cuda_emulator PRIVATE -O1 -fno-sanitize=all -fno-strict-aliasing
                         -ffp-contract=off
                         $<$<COMPILE_LANGUAGE:CXX>:-fno-exceptions -fno-rtti>)
  qv_add_test(cuda_engine_test SOURCES tests/engine_test.c LINK qv_runtime_test_support)
endif()
