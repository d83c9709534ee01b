/* Recognises a loop over a constant table of indices, and computes the table's entries instead. */
#include "transforms/scatter/rewrites.h"

#include "support/array.h"
#include "support/effects.h"
#include "transforms/scatter/combiner.h"
#include "transforms/scatter/evaluate.h"

typedef struct table {
  MlirAttribute entries;
  int64_t rows, columns;
} table;

static MlirValue counter_of(MlirOperation loop) { return mlirBlockGetArgument(qv_body(loop), 0); }

/* Whether `op` takes an element or a slice from a constant, at the row of the loop's counter. */
static bool match_row(MlirOperation loop, MlirOperation op, table *out_table) {
  bool is_slice = qv_op_is(op, "tensor.extract_slice");
  if (!is_slice && !qv_op_is(op, "tensor.extract")) return false;
  MlirValue constant = qv_operand(op, 0);
  int64_t rank = qv_rank(constant);
  if (rank != 1 && rank != 2) return false;
  *out_table = (table){qv_constant_integers(constant), qv_extent(constant, 0),
                       rank == 2 ? qv_extent(constant, 1) : 1};
  MlirValue row = is_slice ? qv_window_axis_of(op, 0).offset.value : qv_operand(op, 1);
  MlirType type = qv_element_type(constant);
  return out_table->entries.ptr && (mlirTypeIsAIndex(type) || mlirIntegerTypeIsSignless(type)) &&
         qv_same(row, counter_of(loop));
}

static bool runs_over_rows(MlirOperation loop, int64_t rows) {
  const int64_t bounds[] = {0, rows, 1};
  for (size_t i = 0; i < QV_COUNT_OF(bounds); i++) {
    qv_affine bound = qv_evaluate(loop, &(qv_grid){0}, qv_operand(loop, i), (qv_place){0});
    if (!qv_affine_is_constant(&bound) || bound.low != bounds[i]) return false;
  }
  return true;
}

/* Whether the step from row - distance to row is the step from 0 to distance. */
static bool continues(const table *self, int64_t row, int64_t distance) {
  for (int64_t column = 0; column < self->columns; column++) {
    uint64_t entries[4];
    const int64_t rows[] = {0, distance, row - distance, row};
    for (size_t i = 0; i < QV_COUNT_OF(rows); i++)
      entries[i] = (uint64_t)qv_integer_at(self->entries, (rows[i] * self->columns) + column);
    if (entries[1] - entries[0] != entries[3] - entries[2]) return false;
  }
  return true;
}

/* Guesses each extent, from the innermost out, as the length of the first run of equal steps. The
 * guess is safe, since the evaluation of a read tries its formula on every row. */
static bool guess_grid(const table *self, qv_grid *out_grid) {
  /* A splat may claim any number of rows. */
  if (!self->rows || !self->columns ||
      (self->rows > 1 && mlirDenseElementsAttrIsSplat(self->entries)))
    return false;
  *out_grid = (qv_grid){0};
  for (int64_t distance = 1; distance < self->rows; distance *= out_grid->extents[0]) {
    int64_t left = self->rows / distance;
    int64_t extent = 2;
    while (extent < left && continues(self, extent * distance, distance)) extent++;
    if (left % extent) return false;
    memmove(out_grid->extents + 1, out_grid->extents, (size_t)out_grid->rank++ * sizeof extent);
    out_grid->extents[0] = extent;
  }
  return true;
}

bool qv_table_loop_match(MlirOperation op, qv_table_loop *out_loop) {
  *out_loop = (qv_table_loop){.op = op};
  /* The update of one element has no coordinates, so Catalyst gives its loop no table. */
  if (runs_over_rows(op, 1)) return true;
  QV_EACH_OP(read, qv_body(op)) {
    table found;
    if (match_row(op, read, &found) && runs_over_rows(op, found.rows) &&
        guess_grid(&found, &out_loop->grid))
      return true;
  }
  return false;
}

bool qv_table_loop_is_pure(const qv_table_loop *loop) {
  QV_EACH_OP(op, qv_body(loop->op)) {
    if (!qv_is_pure(op) && !qv_inlinable_block(op).ptr) return false;
  }
  return true;
}

static bool match_coordinate(const qv_table_loop *loop, MlirValue value, int64_t *out_along) {
  /* It has the type index, or had it; the user's indices, which may also count from 0, do not. */
  MlirOperation cast = qv_definition(value);
  bool is_cast = qv_op_is(cast, "index.casts") || qv_op_is(cast, "arith.index_cast");
  if (!mlirTypeIsAIndex(mlirValueGetType(is_cast ? qv_operand(cast, 0) : value))) return false;
  qv_affine formula = qv_evaluate(loop->op, &loop->grid, value, (qv_place){0});
  *out_along = qv_affine_axis(&formula);
  qv_affine wanted =
      *out_along < 0 ? qv_affine_constant(0) : qv_affine_coordinate(&loop->grid, *out_along);
  return qv_affine_equal(&formula, &wanted);
}

/* Catalyst writes index_cast(start + coordinate), in the integer type of the start. If that sum
 * wraps round, the window is past the axis in either reading. */
bool qv_table_loop_split(const qv_table_loop *loop, MlirValue index, int64_t extent,
                         qv_window_index *out_window) {
  MlirOperation sum = qv_definition(index);
  if (qv_op_is(sum, "arith.index_cast")) sum = qv_definition(qv_operand(sum, 0));
  if (!qv_op_is(sum, "arith.addi")) return false;
  int64_t largest = qv_bounds_of_type(mlirValueGetType(qv_result(sum))).high;
  if (largest <= 1 || extent > largest) return false;
  for (size_t start = 0; start < 2; start++) {
    out_window->start = qv_operand(sum, start);
    if (match_coordinate(loop, qv_operand(sum, 1 - start), &out_window->along)) return true;
  }
  return false;
}

static bool reads_table(const qv_table_loop *loop, MlirOperation op) {
  table found;
  return qv_op_is(op, "tensor.extract") &&
         (match_row(loop->op, op, &found) ||
          match_row(loop->op, qv_definition(qv_operand(op, 0)), &found));
}

static qv_index emit_coordinate(qv_builder builder, const qv_table_loop *loop, int64_t axis) {
  int64_t distance = 1;
  for (int64_t i = axis + 1; i < loop->grid.rank; i++) distance *= loop->grid.extents[i];
  MlirValue coordinate = counter_of(loop->op);
  if (distance > 1)
    coordinate = qv_emit_binary(builder, "arith.divui", coordinate,
                                qv_emit_index(builder, (qv_index){.constant = distance}));
  if (axis > 0)
    coordinate =
        qv_emit_binary(builder, "arith.remui", coordinate,
                       qv_emit_index(builder, (qv_index){.constant = loop->grid.extents[axis]}));
  return (qv_index){.value = coordinate};
}

static void compute_entry(const qv_table_loop *loop, MlirOperation read) {
  qv_affine entry = qv_evaluate(loop->op, &loop->grid, qv_result(read), (qv_place){0});
  int64_t axis = qv_affine_axis(&entry);
  if (!entry.exact || axis == QV_MANY_AXES) return;
  qv_builder builder = qv_builder_before(read);
  qv_index point[QV_MAX_RANK];
  if (axis != QV_NO_AXIS) point[axis] = emit_coordinate(builder, loop, axis);
  MlirValue computed = qv_emit_index(builder, qv_affine_emit(builder, &entry, point));
  MlirType type = mlirValueGetType(qv_result(read));
  if (!mlirTypeIsAIndex(type)) computed = qv_emit(builder, "arith.index_cast", type, 1, &computed);
  qv_replace_with_values(read, &computed);
}

/* A read takes only earlier ops with it, so the walk can go on. */
static MlirWalkResult compute_if_entry(MlirOperation op, void *loop) {
  if (reads_table(loop, op)) compute_entry(loop, op);
  return MlirWalkResultAdvance;
}

void qv_table_loop_drop_table(const qv_table_loop *loop) {
  mlirOperationWalk(loop->op, compute_if_entry, (void *)loop, MlirWalkPostOrder);
}
