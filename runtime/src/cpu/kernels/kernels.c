/* Compiled once for each instruction set and precision; QV_KERNELS names this copy's table. */
#include "cpu/kernels/bind.h"
#include "cpu/kernels/emit.h"
#include "cpu/kernels/sweep.h"

const qv_kernels QV_KERNELS = {
    .lane_bits = __builtin_ctz(LANES),
    .vector_byte_bits = __builtin_ctz(sizeof(cvec)),
    .register_bits = QV_REGISTER_BITS,
    .evaluate = evaluate,
    .bind = bind,
    .run_tile = run_tile,
    .spread_tile = spread_tile,
    .write_tile = write_tile,
    .sum_tile = sum_tile,
};
