# The codec. It may use the back ends' threads and queues, and knows nothing of circuits.
target_sources(qvmap_objects PRIVATE array.c body.c header.c on_host.c)
if(QV_HAS_CUDA)
  target_sources(qvmap_objects PRIVATE gpu.c on_gpu.c)
  qv_add_gpu_module(codec SOURCE cuda/kernels.cu OPTIONS --fmad=false)
else()
  target_sources(qvmap_objects PRIVATE gpu_absent.c)
endif()

# Every instruction set must round as the GPU does, so no product is fused with a sum.
qv_add_kernels(qv_codec SOURCE cpu/kernels.c SYMBOL QV_CODEC OPTIONS -ffp-contract=off)
set(objects ${objects} PARENT_SCOPE)
