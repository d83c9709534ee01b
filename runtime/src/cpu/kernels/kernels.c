/* Compiled once for each instruction set and precision; QV_KERNELS names this copy's table. */
#include "cpu/kernels/amplitudes.h"
#include "cpu/kernels/backward.h"
#include "cpu/kernels/bind.h"
#include "cpu/kernels/bind_backward.h"
#include "cpu/kernels/emit.h"
#include "cpu/kernels/load.h"
#include "cpu/kernels/measure.h"
#include "cpu/kernels/seed.h"
#include "cpu/kernels/spread.h"
#include "cpu/kernels/sweep.h"

const qv_kernels QV_KERNELS = {
    .lane_bits = __builtin_ctz(LANES),
    .vector_byte_bits = __builtin_ctz(sizeof(cvec)),
    .register_bits = QV_REGISTER_BITS,
    .fuses = QV_VECTOR_BYTES > 16,
    .evaluate = evaluate,
    .bind = bind,
    .find_phase = find_phase,
    .load_tile = load_tile,
    .grow_tile = grow_tile,
    .run_tile = run_tile,
    .spread_tile = spread_tile,
    .write_tile = write_tile,
    .sum_tile = sum_tile,
    .write_amplitudes = write_amplitudes,
    .measure_tile = measure_tile,
    .seed_tile = seed_tile,
    .bind_pair = bind_pair,
    .copy_tile = copy_tile,
    .run_pair_tile = run_pair_tile,
    .follow_edges = follow_edges,
    .stream = stream,
};
