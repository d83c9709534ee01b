/* A build without the CUDA toolkit. */
#include "contract/executor.h"

const qv_tile_device *const qv_gpu_tile_device = NULL;
