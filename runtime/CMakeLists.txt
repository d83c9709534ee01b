# libqvmap. It may link the C library and threads, and never MLIR or CUDA.
find_package(Threads REQUIRED)
include(Kernels)

add_library(qvmap_objects OBJECT
  src/auto/buffers.c
  src/auto/host_memory.c
  src/auto/choice.c
  src/auto/copy.c
  src/auto/estimate.c
  src/base/arena.c
  src/base/array.c
  src/base/limits.c
  src/base/memo.c
  src/base/status.c
  src/binding.c
  src/communicator.c
  src/context.c
  src/cpu/assist.c
  src/cpu/beacon.c
  src/cpu/blame.c
  src/cpu/device.c
  src/cpu/fill.c
  src/cpu/gradient.c
  src/cpu/pool.c
  src/cpu/results.c
  src/cpu/run.c
  src/cpu/shards.c
  src/cpu/share.c
  src/cpu/shelves.c
  src/cpu/steps.c
  src/cpu/workspace.c
  src/direct.c
  src/executable.c
  src/explain.c
  src/layouts.c
  src/memory.c
  src/pauli/grammar.c
  src/pauli/pauli_sum.c
  src/pauli/terms.c
  src/pauli/tokens.c
  src/plan/actions.c
  src/plan/backward.c
  src/plan/carry.c
  src/plan/chain.c
  src/plan/conflicts.c
  src/plan/derivatives.c
  src/plan/either_end.c
  src/plan/encode.c
  src/plan/encode_gate.c
  src/plan/encode_matrix.c
  src/plan/encode_pair.c
  src/plan/encode_phases.c
  src/plan/encode_seed.c
  src/plan/encode_sweep.c
  src/plan/encode_taps.c
  src/plan/forks.c
  src/plan/frame.c
  src/plan/global_phase.c
  src/plan/growth.c
  src/plan/index.c
  src/plan/launches.c
  src/plan/layout.c
  src/plan/lower.c
  src/plan/measure.c
  src/plan/partition.c
  src/plan/paulis.c
  src/plan/phases.c
  src/plan/plan.c
  src/plan/prune.c
  src/plan/readout.c
  src/plan/results.c
  src/plan/rewrite/bases.c
  src/plan/rewrite/decompose.c
  src/plan/rewrite/forks.c
  src/plan/rewrite/fuse.c
  src/plan/rewrite/implied.c
  src/plan/rewrite/resets.c
  src/plan/rewrite/rewrite.c
  src/plan/rewrite/turns.c
  src/plan/rewrite/varying.c
  src/plan/rewrite/wires.c
  src/plan/schedule.c
  src/plan/seeds.c
  src/plan/share.c
  src/plan/slots.c
  src/plan/source.c
  src/plan/stages.c
  src/plan/tiling.c
  src/plan/twists.c
  src/plan/undos.c
  src/plan/values.c
  src/program/check_gate.c
  src/program/copy.c
  src/program/events.c
  src/program/gate_table.c
  src/program/operator.c
  src/program/program.c
  src/program/request.c
  src/program/request_results.c
  src/program/traits.c
  src/stream.c
  src/trace.c)
target_include_directories(qvmap_objects PRIVATE include src)
target_compile_definitions(qvmap_objects PRIVATE QV_VERSION="${PROJECT_VERSION}")
add_subdirectory(src/call)
add_subdirectory(src/cpu/special)
add_subdirectory(src/dynamic)
add_subdirectory(src/embed)
add_subdirectory(src/format)
add_subdirectory(src/host)
add_subdirectory(src/shots)
add_subdirectory(src/tensor)
add_subdirectory(src/tier)

set(objects $<TARGET_OBJECTS:qvmap_objects>)
set(libraries Threads::Threads m ${CMAKE_DL_LIBS})
add_subdirectory(src/cuda)
add_subdirectory(src/codec)
add_subdirectory(src/contract)
add_subdirectory(src/pieces)

# glibc has had a vector tangent since 2.35. Without it, the kernels take one lane at a time.
include(CheckCCompilerFlag)
include(CheckLibraryExists)
check_library_exists(mvec _ZGVdN4v_tan "" QV_HAS_VECTOR_TAN)
if(QV_HAS_VECTOR_TAN)
  list(PREPEND libraries mvec)
endif()

# Vectors wider than a register pass only between inlined functions, where no ABI applies.
qv_add_kernels(qv_kernels SOURCE src/cpu/kernels/kernels.c SYMBOL QV_KERNELS
               OPTIONS -ffp-contract=fast -fno-math-errno -Wno-psabi)
# An op takes AVX2 only four cycles, so each jumps straight to the next. Clang shares one jump
# among so many cases unless told otherwise.
set(own_jumps "-mllvm -tail-dup-pred-size=1000 -mllvm -tail-dup-succ-size=1000")
check_c_compiler_flag("${own_jumps}" QV_HAS_TAIL_DUP_SIZES)
foreach(isa IN LISTS qv_instruction_sets)
  foreach(kernels qv_kernels_${isa}_f64 qv_kernels_${isa}_f32)
    target_compile_definitions(${kernels} PRIVATE QV_REGISTER_BITS=$<IF:$<STREQUAL:${isa},avx512>,3,2>
                               $<$<BOOL:${QV_HAS_VECTOR_TAN}>:QV_HAS_VECTOR_TAN>)
    if(isa STREQUAL avx2 AND QV_HAS_TAIL_DUP_SIZES AND NOT QVMAP_SANITIZE)
      target_compile_options(${kernels} PRIVATE "SHELL:${own_jumps}")
    endif()
  endforeach()
endforeach()

add_library(qvmap SHARED ${objects})
add_library(qvmap_static STATIC ${objects})
# No release breaks a program that is linked with an earlier one, so the soname never changes.
set_target_properties(qvmap PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
set_target_properties(qvmap_static PROPERTIES OUTPUT_NAME qvmap)
foreach(library qvmap qvmap_static)
  target_include_directories(${library} PUBLIC
    $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_link_libraries(${library} PRIVATE ${libraries})
endforeach()

install(TARGETS qvmap qvmap_static EXPORT qvmap)
install(DIRECTORY include/qvmap TYPE INCLUDE)

add_subdirectory(tests)
add_subdirectory(src/contract/tests)
add_subdirectory(src/format/tests)
add_subdirectory(src/tier/tests)
add_subdirectory(src/tensor/tests)
if(TARGET qv_cuda_engine)
  add_subdirectory(src/cuda/tests)
endif()
add_subdirectory(src/pieces/tests)
add_subdirectory(src/codec/tests)
add_subdirectory(src/embed/tests)
