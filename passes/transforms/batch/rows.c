#include "transforms/batch/rows.h"

/* An index may be reached by exponentially many paths. Past this many ops, it is unknown. */
enum { MAX_VISITS = 64 };

static qv_index constant(int64_t number) { return (qv_index){.constant = number}; }

qv_index qv_emit_index_op(qv_builder builder, const char *name, qv_index a, qv_index b) {
  MlirValue left = qv_emit_index(builder, a);
  return (qv_index){.value = qv_emit_binary(builder, name, left, qv_emit_index(builder, b))};
}

/* Constants wrap round, as the ops do. */
static qv_index emit_sum(qv_builder builder, qv_index a, qv_index b) {
  if (a.value.ptr || b.value.ptr) return qv_emit_sum(builder, a, b);
  return constant((int64_t)((uint64_t)a.constant + (uint64_t)b.constant));
}

static qv_index emit_product(qv_builder builder, qv_index a, qv_index b) {
  if (a.value.ptr && b.value.ptr) return qv_emit_index_op(builder, "arith.muli", a, b);
  if (qv_index_is(a, 0) || qv_index_is(b, 0)) return constant(0);
  if (a.value.ptr) return qv_emit_product(builder, a, b.constant);
  if (b.value.ptr) return qv_emit_product(builder, b, a.constant);
  return constant((int64_t)((uint64_t)a.constant * (uint64_t)b.constant));
}

qv_rows qv_rows_of(MlirOperation loop) {
  return (qv_rows){.loop = loop,
                   .start = qv_index_of(qv_operand(loop, QV_FOR_START)),
                   .step = qv_index_of(qv_operand(loop, QV_FOR_STEP)),
                   .counter = mlirBlockGetArgument(qv_body(loop), 0)};
}

bool qv_rows_match_count(const qv_rows *rows, int64_t *out_count) {
  int64_t end = 0, span = 0;
  if (rows->start.value.ptr || rows->step.value.ptr || rows->step.constant <= 0 ||
      !qv_match_index(qv_operand(rows->loop, QV_FOR_END), &end) ||
      __builtin_sub_overflow(end, rows->start.constant, &span))
    return false;
  *out_count = span > 0 ? 1 + ((span - 1) / rows->step.constant) : 0;
  return true;
}

static bool is_an_extent(const qv_rows *rows, qv_index end) {
  if (!end.value.ptr) return end.constant >= 0;
  for (size_t k = 0; k < qv_count_results(rows->loop); k++) {
    MlirValue initial = qv_carried_initial(rows->loop, k);
    for (int64_t axis = 0; axis < qv_rank(initial); axis++)
      if (qv_is_extent_of(end, initial, axis)) return true;
  }
  return qv_op_is(qv_definition(end.value), "tensor.dim");
}

void qv_rows_emit_count(qv_rows *rows) {
  rows->count = constant(0);
  if (qv_rows_match_count(rows, &rows->count.constant)) return;
  qv_builder builder = qv_builder_before(rows->loop);
  qv_index span = qv_index_of(qv_operand(rows->loop, QV_FOR_END));
  bool starts_at_zero = qv_index_is(rows->start, 0);
  if (!starts_at_zero || !is_an_extent(rows, span))
    span = qv_emit_index_op(builder, "arith.maxsi", span, rows->start);
  if (!starts_at_zero) span = qv_emit_index_op(builder, "arith.subi", span, rows->start);
  rows->count = qv_index_is(rows->step, 1)
                    ? span
                    : qv_emit_index_op(builder, "arith.ceildivui", span, rows->step);
}

void qv_rows_emit_number(qv_rows *rows) {
  qv_builder outside = qv_builder_before(rows->loop);
  qv_builder builder = qv_builder_before(mlirBlockGetFirstOperation(qv_body(rows->loop)));
  rows->number = rows->counter;
  if (!qv_index_is(rows->start, 0))
    rows->number =
        qv_emit_binary(builder, "arith.subi", rows->number, qv_emit_index(outside, rows->start));
  if (!qv_index_is(rows->step, 1))
    rows->number =
        qv_emit_binary(builder, "arith.divui", rows->number, qv_emit_index(outside, rows->step));
}

qv_index qv_rows_emit_counter(qv_builder builder, const qv_rows *rows, qv_index number) {
  return emit_sum(builder, rows->start, emit_product(builder, number, rows->step));
}

static bool add_to(int64_t *sum, int64_t factor, int64_t number) {
  return !__builtin_mul_overflow(factor, number, &number) &&
         !__builtin_add_overflow(*sum, number, sum);
}

static bool is_64_bits(MlirValue value) {
  MlirType type = mlirValueGetType(value);
  return mlirTypeIsAIndex(type) ||
         (mlirTypeIsAInteger(type) && mlirIntegerTypeGetWidth(type) == 64);
}

static bool match_integer(MlirValue value, int64_t *out_number) {
  MlirOperation op = qv_definition(value);
  if (!qv_op_is(op, "arith.constant") && !qv_op_is(op, "index.constant")) return false;
  *out_number = mlirIntegerAttrGetValueInt(qv_attribute(op, "value"));
  return true;
}

static bool is_either(MlirOperation op, const char *a, const char *b) {
  return qv_op_is(op, a) || qv_op_is(op, b);
}

/* Adds `factor` times `value` to `sum`. */
static bool add_index(const qv_rows *rows, MlirValue value, int64_t factor, qv_row_index *sum,
                      int *visits) {
  int64_t number = 0;
  if (++*visits > MAX_VISITS || !is_64_bits(value) || factor == INT64_MIN) return false;
  if (qv_same(value, rows->counter)) return add_to(&sum->per_counter, factor, 1);
  if (qv_same(value, rows->number)) return add_to(&sum->per_number, factor, 1);
  if (match_integer(value, &number)) return add_to(&sum->constant, factor, number);
  if (qv_is_invariant(rows, value)) {
    if (sum->term_count == QV_MAX_ROW_TERMS) return false;
    sum->factors[sum->term_count] = factor;
    sum->terms[sum->term_count++] = value;
    return true;
  }
  MlirOperation op = qv_definition(value);
  if (is_either(op, "arith.index_cast", "arith.index_castui"))
    return add_index(rows, qv_operand(op, 0), factor, sum, visits);
  bool subtracts = is_either(op, "arith.subi", "index.sub");
  if (subtracts || is_either(op, "arith.addi", "index.add"))
    return add_index(rows, qv_operand(op, 0), factor, sum, visits) &&
           add_index(rows, qv_operand(op, 1), subtracts ? -factor : factor, sum, visits);
  if (!is_either(op, "arith.muli", "index.mul")) return false;
  size_t scale = match_integer(qv_operand(op, 0), &number) ? 0 : 1;
  return match_integer(qv_operand(op, scale), &number) &&
         !__builtin_mul_overflow(factor, number, &factor) &&
         add_index(rows, qv_operand(op, 1 - scale), factor, sum, visits);
}

/* With a larger stride, two rows could wrap round to one position. */
static bool rises(const qv_row_index *index) {
  return index->per_counter >= 0 && index->per_counter <= INT32_MAX && index->per_number >= 0 &&
         index->per_number <= INT32_MAX && (index->per_counter || index->per_number);
}

bool qv_row_window_match(const qv_rows *rows, MlirOperation op, qv_row_window *out) {
  if (!qv_has_spare_axis(qv_windowed(op))) return false;
  *out = (qv_row_window){.rank = qv_rank(qv_windowed(op)), .axis = -1};
  qv_read_window(op, out->window);
  for (int64_t i = 0; i < out->rank; i++) {
    const qv_window_axis *axis = &out->window[i];
    if (!qv_is_invariant(rows, axis->size.value) || !qv_is_invariant(rows, axis->stride.value))
      return false;
    if (qv_is_invariant(rows, axis->offset.value)) continue;
    int visits = 0;
    if (out->axis >= 0 || !qv_index_is(axis->size, 1) ||
        !add_index(rows, axis->offset.value, 1, &out->position, &visits) || !rises(&out->position))
      return false;
    out->axis = i;
  }
  return true;
}

bool qv_row_windows_meet(const qv_row_window *a, const qv_row_window *b) {
  const qv_row_index *p = &a->position, *q = &b->position;
  bool same = a->axis == b->axis && p->constant == q->constant &&
              p->per_counter == q->per_counter && p->per_number == q->per_number &&
              p->term_count == q->term_count;
  for (int64_t i = 0; same && i < p->term_count; i++)
    same = p->factors[i] == q->factors[i] && qv_same(p->terms[i], q->terms[i]);
  return same;
}

/* False unless the first row's position and the stride are constants. */
static bool match_progression(const qv_rows *rows, const qv_row_index *index, int64_t *out_first,
                              int64_t *out_stride) {
  *out_first = index->constant;
  *out_stride = index->per_number;
  return !index->term_count && !rows->start.value.ptr && !rows->step.value.ptr &&
         add_to(out_first, index->per_counter, rows->start.constant) &&
         add_to(out_stride, index->per_counter, rows->step.constant);
}

bool qv_row_window_may_fit(const qv_rows *rows, const qv_row_window *row, MlirValue tensor) {
  int64_t position = 0, stride = 0, extent = qv_extent(tensor, row->axis);
  if (!match_progression(rows, &row->position, &position, &stride))
    return extent < 0 || rows->count.value.ptr || rows->count.constant <= extent;
  if (position < 0) return false;
  if (!rows->count.value.ptr && !add_to(&position, rows->count.constant - 1, stride)) return false;
  return extent < 0 || position < extent;
}

bool qv_row_window_covers(const qv_rows *rows, const qv_row_window *row, MlirValue tensor) {
  qv_row_window all = *row;
  qv_window_axis *axis = &all.window[row->axis];
  *axis = (qv_window_axis){.size = rows->count};
  return match_progression(rows, &row->position, &axis->offset.constant, &axis->stride.constant) &&
         qv_window_is_whole(all.window, tensor);
}

void qv_row_window_widen(qv_builder builder, const qv_rows *rows, qv_row_window *row) {
  const qv_row_index *index = &row->position;
  qv_index first = emit_sum(builder, constant(index->constant),
                            emit_product(builder, rows->start, constant(index->per_counter)));
  for (int64_t i = 0; i < index->term_count; i++) {
    qv_index term = qv_emit_to_index(builder, index->terms[i]);
    first = emit_sum(builder, first, emit_product(builder, term, constant(index->factors[i])));
  }
  qv_index stride = emit_sum(builder, constant(index->per_number),
                             emit_product(builder, rows->step, constant(index->per_counter)));
  row->window[row->axis] = (qv_window_axis){first, rows->count, stride};
}
