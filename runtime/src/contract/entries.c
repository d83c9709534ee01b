/* Between the caller's numbers, which are in f64 and row after row, and the cargo's. In a group of
 * rows, the row is an entry's lowest indices. */
#include "contract/executor.h"

#include <math.h>

qv_entry_layout qv_lay_out_entries(const qv_contractor *c, size_t first_row, size_t rows) {
  size_t entry = (size_t)c->geometry.entry_bytes, group = QV_BIT(c->geometry.row_bits);
  qv_entry_layout layout = {
      .row_bytes = {c->varying_counts[0] * entry, c->varying_counts[1] * entry},
      .first_row = first_row,
      .rows = rows};
  layout.starts[0] = c->constant_count * entry;
  layout.starts[1] = layout.starts[0] + rows * layout.row_bytes[0];
  layout.end = layout.starts[1] + (rows + group - 1) / group * group * layout.row_bytes[1];
  return layout;
}

/* To every `stride`th entry. */
static void put(const qv_contractor *c, char *to, size_t stride, const double *from, size_t count) {
  double scale = c->leaf_exponent != 0 ? exp2(c->leaf_exponent) : 1;
  if (c->options.precision == QV_PRECISION_F32)
    for (size_t i = 0; i < 2 * count; i++)
      ((float *)to)[i / 2 * 2 * stride + i % 2] = (float)(scale * from[i]);
  else
    for (size_t i = 0; i < 2 * count; i++)
      ((double *)to)[i / 2 * 2 * stride + i % 2] = scale * from[i];
}

void qv_pack_entries(qv_contractor *c) {
  const qv_leaf_entries *entries = &c->run->entries;
  const qv_entry_layout *layout = &c->entries;
  char *cargo = c->cargo.data;
  put(c, cargo, 1, entries->constants, c->constant_count);
  if (layout->end == layout->starts[0] || !entries->rows) return;
  size_t group = QV_BIT(c->geometry.row_bits), length = 2 * entries->varying_count;
  const double *first = entries->varying + layout->first_row * length;
  for (size_t row = 0; row < layout->rows && layout->row_bytes[0]; row++)
    put(c, cargo + layout->starts[0] + row * layout->row_bytes[0], 1, first + row * length,
        c->varying_counts[0]);
  /* The last row fills up its group. */
  for (size_t row = 0; (row < layout->rows || row % group) && layout->row_bytes[1]; row++) {
    size_t lane = row % group;
    char *to = cargo + layout->starts[1] + (row - lane) * layout->row_bytes[1];
    put(c, to + lane * (size_t)c->geometry.entry_bytes, group,
        first + QV_MIN(row, layout->rows - 1) * length, c->varying_counts[1]);
  }
}

/* Slices are added in their order, so the sums do not depend on how many ran together. */
static void collect_copy(const qv_contractor *c, const qv_passenger *passenger, size_t copy,
                         const char *answers) {
  const qv_recipe *recipe = passenger->recipe;
  const qv_contraction_task *task = passenger->task;
  bool is_slice = recipe->contraction->sliced_count > 0;
  bool adds = is_slice && passenger->first_slice + copy != task->first_slice;
  size_t first = passenger->first_row + (is_slice ? 0 : copy << recipe->row_bits);
  size_t rows = QV_MIN(QV_BIT(recipe->row_bits), c->entries.first_row + c->entries.rows - first);
  size_t length = 2 * QV_BIT(recipe->contraction->output_count);
  const char *answer = answers + copy * recipe->answer_bytes;
  bool is_single = c->options.precision == QV_PRECISION_F32;
  for (size_t lane = 0; lane < rows; lane++) {
    double *sums = task->sums + (first + lane) * length;
    for (size_t i = 0; i < length; i++) {
      size_t at = 2 * ((i / 2 << recipe->row_bits) + lane) + i % 2;
      double part = is_single ? ((const float *)answer)[at] : ((const double *)answer)[at];
      sums[i] = adds ? sums[i] + part : part;
    }
    if (task->errors) task->errors[first + lane] = 0;
  }
}

void qv_collect_answers(const qv_contractor *c, const qv_passenger *passenger,
                        const char *answers) {
  for (size_t copy = 0; copy < passenger->copies; copy++) collect_copy(c, passenger, copy, answers);
}
