/* Compiled once for each instruction set and precision; QV_TILE_KERNEL names this copy. */
#include "contract/kernels/packing.h"
#include "contract/kernels/steps.h"
#include "qvmap/trace.h"

static void transfer_packed(qv_tile_task *task, const qv_tile_op *op, char *tensor,
                            uint64_t first) {
  place *tile = (place *)task->tile + op->place;
  double start = qv_trace_now();
  bool is_load = op->kind == QV_TILE_LOAD;
  if (is_load)
    unpack_tensor(op, tensor, first, tile);
  else
    pack_tensor(op, tile, tensor, first);
  *(is_load ? &task->clocks.unpacking : &task->clocks.packing) +=
      (unsigned long long)(1e9 * (qv_trace_now() - start));
}

INLINE void transfer(qv_tile_task *task, const qv_tile_op *op, uint64_t counter, bool is_load) {
  char *tensor = qv_tile_space(task->passenger, op->space, task->copy) + op->address;
  uint64_t first = 0, slice = task->passenger->first_slice + task->copy;
  const uint64_t *end = qv_tile_words(op) + op->word_count;
  _Pragma("GCC unroll 1") for (const uint64_t *field = end - op->field_count; field < end; field++)
      first |= qv_tile_field_entries((uint32_t)*field, counter, slice);
  place *tile = (place *)task->tile + op->place;
  if (op->pack_bits)
    transfer_packed(task, op, tensor, first);
  else
    transfer_tensor(op, (real *)tensor + 2 * first, tile, is_load);
}

void QV_TILE_KERNEL(qv_tile_task *task) {
  const qv_tile_stage *stage = task->stage;
  place *tile = (place *)task->tile;
  uint64_t counter = task->number << stage->summed_bits, term = 0;
  const qv_tile_op *op;
  do {
    for (op = (const qv_tile_op *)(stage + 1); op->kind != QV_TILE_STORE; op = qv_tile_next(op))
      if (op->kind == QV_TILE_LOAD)
        transfer(task, op, counter | term, true);
      else if (op->kind == QV_TILE_MULTIPLY)
        multiply_tensors(op, tile, op->accumulates && term);
      else
        sum_tensor(op, tile, op->accumulates && term);
  } while (!(++term >> stage->summed_bits));
  transfer(task, op, counter, false);
}
