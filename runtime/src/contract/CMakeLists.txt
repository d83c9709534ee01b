# Runs contractions of tensor networks. It may use both back ends' threads and queues, and knows
# nothing of circuits.
target_sources(qvmap_objects PRIVATE
  budget.c
  check.c
  contractor.c
  convoy.c
  costs.c
  cpu.c
  cuts.c
  encode.c
  entries.c
  nodes.c
  places.c
  recipe.c
  run.c
  stages.c)

qv_add_kernels(qv_tile SOURCE kernels/cpu.c SYMBOL QV_TILE_KERNEL OPTIONS -ffp-contract=fast -Wno-psabi)
set(objects ${objects} PARENT_SCOPE)

if(QV_HAS_CUDA)
  target_sources(qvmap_objects PRIVATE cublas.c gpu.c)
  qv_add_gpu_module(contract SOURCE kernels/gpu.cu)
else()
  target_sources(qvmap_objects PRIVATE gpu_absent.c)
endif()
