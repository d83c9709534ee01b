/* Layout: a table's pairs of doubles in, a tile of complex vectors out.
 * Bound by: the loads from memory. */
#ifndef QV_CPU_KERNELS_LOAD_H
#define QV_CPU_KERNELS_LOAD_H

#include "cpu/kernels.h"
#include "cpu/kernels/simd.h"

typedef enum source_layout { ADJACENT_PARTS, STRIDED, IN_SEVERAL_TABLES } source_layout;

INLINE bool load_walk(const qv_source *source, const qv_tile_work *work, const qv_inputs *inputs,
                      qv_batch batch, source_layout layout) {
  size_t column = source->first_column, rows[LANES];
  const qv_table *table = qv_inputs_find(inputs, &column);
  const double *firsts[LANES];
  for (size_t lane = 0; lane < LANES; lane++) {
    rows[lane] = batch.first_row + QV_MIN(lane, batch.rows - 1);
    firsts[lane] = qv_table_entry(table, rows[lane], column);
  }
  ptrdiff_t stride = layout == ADJACENT_PARTS ? 1 : table->column_stride;
  qv_cursor at = {qv_work_origin(work), qv_combine(source->tile_amplitudes, work->tile)};
  char *state = work->state;
  wide_bits poison = {0};
  for (uint64_t next = 1, count = QV_BIT(work->pass->tile_bits); next <= count; next++) {
    double pairs[2 * LANES];
    UNROLL for (size_t lane = 0; lane < LANES; lane++) {
      size_t offset = 2 * (at.selector ^ source->lane_amplitudes[lane]);
      if (layout == ADJACENT_PARTS) {
        memcpy(&pairs[2 * lane], firsts[lane] + offset, 2 * sizeof(double));
        continue;
      }
      for (size_t part = 0; part < 2; part++)
        pairs[2 * lane + part] =
            layout == STRIDED
                ? firsts[lane][(ptrdiff_t)(offset + part) * stride]
                : qv_inputs_read(inputs, rows[lane], source->first_column + offset + part);
    }
    wide re = {0}, im = {0};
    UNROLL for (size_t lane = 0; lane < LANES; lane++) {
      re[lane] = pairs[2 * lane];
      im[lane] = pairs[2 * lane + 1];
    }
    poison |= poison_of(re) | poison_of(im);
    *(cvec *)(state + at.address) = (cvec){narrow(re), narrow(im)};
    qv_step(&at, source->steps, next);
  }
  return !any_bit(poison);
}

static bool load_tile(const qv_source *source, const qv_tile_work *work, const qv_inputs *inputs,
                      qv_batch batch) {
  size_t column = source->first_column;
  const qv_table *table = qv_inputs_find(inputs, &column);
  if (column + source->columns > table->columns)
    return load_walk(source, work, inputs, batch, IN_SEVERAL_TABLES);
  return table->column_stride == 1 ? load_walk(source, work, inputs, batch, ADJACENT_PARTS)
                                   : load_walk(source, work, inputs, batch, STRIDED);
}

#endif
