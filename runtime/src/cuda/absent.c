/* Takes the back end's place in a build without the CUDA toolkit. */
#include "backend.h"

const qv_backend *const qv_cuda_backend = NULL;
