/* Takes the GPU's place in a build without the CUDA toolkit. */
#include "pieces/bus.h"

const qv_bus *const qv_piece_bus = NULL;
