/* dot_general becomes one of linalg's named products where BLAS can run it, and else a loop nest.
 */
#include "transforms/stablehlo/rules.h"

#include <inttypes.h>

/* Up to this many multiplications take less time than a call of BLAS. */
enum { MAX_TINY_PRODUCT = 64 };

/* The roles of axes, in the order of a batched product's loops. */
enum { BATCH, ROWS, COLUMNS, SUMMED, ROLES };

typedef struct factor {
  MlirValue tensor;
  qv_kind kind;
  int free_role;
  qv_list axes[ROLES];
} factor;

static bool read_factor(MlirOperation op, size_t number, const qv_list *batch,
                        const qv_list *summed, factor *out) {
  *out = (factor){.tensor = qv_operand(op, number),
                  .kind = qv_kind_of_operand(op, number),
                  .free_role = number ? COLUMNS : ROWS,
                  .axes = {[BATCH] = *batch, [SUMMED] = *summed}};
  int64_t rank = qv_rank(out->tensor);
  for (int64_t axis = 0; axis < rank; axis++)
    if (!qv_list_has(batch, axis) && !qv_list_has(summed, axis))
      qv_list_add(&out->axes[out->free_role], axis);
  return qv_check_axes(op, batch, rank, false) && qv_check_axes(op, summed, rank, false) &&
         qv_check_disjoint(op, batch, summed);
}

static bool check_pairs(MlirOperation op, const factor *factors, int role) {
  const qv_list *left = &factors[0].axes[role];
  const qv_list *right = &factors[1].axes[role];
  bool ok = left->count == right->count;
  for (int64_t i = 0; ok && i < left->count; i++)
    ok = qv_may_be_equal(qv_extent(factors[0].tensor, left->at[i]),
                         qv_extent(factors[1].tensor, right->at[i]));
  return ok ||
         qv_reject(op, "needs axes of the same extents in '%s' and '%s'", left->name, right->name);
}

static bool read_factors(MlirOperation op, factor *out) {
  qv_list fields[] = {{.name = "lhs_batching_dimensions"},
                      {.name = "rhs_batching_dimensions"},
                      {.name = "lhs_contracting_dimensions"},
                      {.name = "rhs_contracting_dimensions"}};
  if (!qv_read_fields(op, "dot_dimension_numbers", "dot", fields, QV_COUNT_OF(fields)) ||
      !read_factor(op, 0, &fields[0], &fields[2], &out[0]) ||
      !read_factor(op, 1, &fields[1], &fields[3], &out[1]) || !check_pairs(op, out, BATCH) ||
      !check_pairs(op, out, SUMMED))
    return false;
  return qv_rank(out[0].tensor) + out[1].axes[COLUMNS].count <= QV_MAX_RANK ||
         qv_reject(op, "has more than %d different axes", QV_MAX_RANK);
}

/* The product of the extents in a role. */
static int64_t size_of(const factor *factors, int role) {
  const factor *self = &factors[role == COLUMNS];
  int64_t size = 1;
  for (int64_t i = 0; i < self->axes[role].count; i++)
    size *= qv_extent(self->tensor, self->axes[role].at[i]);
  return size;
}

/* Adds the product of two factors to a tensor of zeros. */
static MlirValue emit_sum(qv_builder builder, MlirOperation op, const factor *factors,
                          const qv_shape *shape, qv_loops loops) {
  MlirType type = qv_element_type(qv_result(op));
  MlirValue operands[] = {factors[0].tensor, factors[1].tensor,
                          qv_emit_fill(builder, shape, qv_emit_number(builder, type, 0))};
  loops.inputs = 2;
  loops.outputs = 1;
  loops.operands = operands;
  MlirOperation built = qv_open_loops(&builder, loops);
  for (size_t i = 0; i < 2; i++)
    operands[i] = qv_convert(builder, qv_loop_element(built, i), factors[i].kind, type,
                             qv_kind_of_result(op));
  MlirValue sum =
      qv_add(builder, qv_loop_element(built, 2), qv_multiply(builder, operands[0], operands[1]));
  qv_close_loops(&builder, 1, &sum);
  return sum;
}

static MlirValue emit_nest(qv_builder builder, MlirOperation op, const factor *factors,
                           const qv_shape *shape) {
  qv_list maps[] = {{.count = qv_rank(factors[0].tensor)},
                    {.count = qv_rank(factors[1].tensor)},
                    qv_list_range(shape->rank)};
  int64_t first = 0;
  for (int role = 0; role < ROLES; role++) {
    for (size_t side = 0; side < 2; side++)
      for (int64_t i = 0; i < factors[side].axes[role].count; i++)
        maps[side].at[factors[side].axes[role].at[i]] = first + i;
    first += factors[role == COLUMNS].axes[role].count;
  }
  return emit_sum(builder, op, factors, shape, (qv_loops){.count = first, .maps = maps});
}

static void see_through_transpose(factor *self) {
  MlirOperation producer = qv_definition(self->tensor);
  qv_list order;
  if (!qv_op_is(producer, "linalg.transpose") || !qv_is_tensor(qv_operand(producer, 0)) ||
      qv_static_size(qv_operand(producer, 0)) < 0 ||
      !qv_read_list(producer, "permutation", QV_ANY_COUNT, &order))
    return;
  self->tensor = qv_operand(producer, 0);
  for (int role = 0; role < ROLES; role++)
    for (int64_t i = 0; i < self->axes[role].count; i++)
      self->axes[role].at[i] = order.at[self->axes[role].at[i]];
}

/* The factor's axes, with the roles in this order. False if that moves elements. */
static bool order_axes(const factor *self, const int *roles, qv_list *out_order) {
  bool is_in_place = true;
  int64_t last = -1;
  *out_order = (qv_list){0};
  for (int i = 0; i < 3; i++) {
    for (int64_t j = 0; j < self->axes[roles[i]].count; j++) {
      int64_t axis = self->axes[roles[i]].at[j];
      qv_list_add(out_order, axis);
      if (qv_extent(self->tensor, axis) == 1) continue;
      is_in_place = is_in_place && axis > last;
      last = axis;
    }
  }
  return is_in_place;
}

/* Gives the factor one axis for each of its roles that is in `loops`. Either order of its matrix
 * will do, so it is copied only if it has neither. Returns its indexing map. */
static qv_list flatten(qv_builder builder, factor *self, const qv_list *loops,
                       const int64_t *sizes) {
  const int orders[][3] = {{BATCH, self->free_role, SUMMED}, {BATCH, SUMMED, self->free_role}};
  see_through_transpose(self);
  qv_list order;
  size_t usual = self->free_role == COLUMNS;
  bool is_swapped =
      !order_axes(self, orders[usual], &order) && order_axes(self, orders[!usual], &order);
  const int *roles = orders[usual ^ is_swapped];
  if (!order_axes(self, roles, &order))
    self->tensor = qv_emit_transpose(builder, self->tensor, &order);
  qv_list map = {0};
  qv_shape shape = {0};
  for (int i = 0; i < 3; i++) {
    if (!qv_list_has(loops, roles[i])) continue;
    qv_list_add(&map, qv_list_find(loops, roles[i]));
    qv_shape_add(&shape, sizes[roles[i]]);
  }
  self->tensor = qv_emit_reshape(builder, self->tensor, &shape);
  return map;
}

static MlirValue emit_named(qv_builder builder, MlirOperation op, factor *factors,
                            const int64_t *sizes) {
  qv_list roles = {0};
  qv_shape shape = {0};
  for (int role = 0; role < SUMMED; role++) {
    if (sizes[role] == 1 && sizes[BATCH] == 1) continue;
    qv_list_add(&roles, role);
    qv_shape_add(&shape, sizes[role]);
  }
  qv_list_add(&roles, SUMMED);
  qv_list maps[3] = {[2] = qv_list_range(shape.rank)};
  for (size_t side = 0; side < 2; side++)
    maps[side] = flatten(builder, &factors[side], &roles, sizes);
  if (shape.rank >= 2)
    return emit_sum(builder, op, factors, &shape,
                    (qv_loops){.name = shape.rank == 2 ? "linalg.matmul" : "linalg.batch_matmul",
                               .count = roles.count,
                               .maps = maps});
  if (!shape.rank) return emit_sum(builder, op, factors, &shape, (qv_loops){.name = "linalg.dot"});
  size_t matrix = roles.at[0] == COLUMNS;
  bool sums_rows = maps[matrix].at[0] == 1;
  factor ordered[] = {factors[matrix ^ sums_rows], factors[matrix ^ !sums_rows]};
  return emit_sum(builder, op, ordered, &shape,
                  (qv_loops){.name = sums_rows ? "linalg.vecmat" : "linalg.matvec"});
}

/* Null if BLAS has nothing to offer. */
static MlirValue emit_for_blas(qv_builder builder, MlirOperation op, factor *factors,
                               const qv_shape *shape) {
  MlirValue result = qv_result(op);
  MlirType part = qv_part_type(qv_element_type(result));
  if (!mlirTypeIsAF32(part) && !mlirTypeIsAF64(part)) return (MlirValue){0};
  for (size_t side = 0; side < 2; side++)
    if (qv_static_size(factors[side].tensor) <= 0 ||
        !qv_same_elements(factors[side].tensor, result))
      return (MlirValue){0};
  int64_t sizes[ROLES];
  for (int role = 0; role < ROLES; role++) sizes[role] = size_of(factors, role);
  double work = (double)sizes[ROWS] * (double)sizes[COLUMNS] * (double)sizes[SUMMED];
  if (sizes[SUMMED] == 1 || work <= MAX_TINY_PRODUCT || qv_static_size(result) <= 0 ||
      !mlirTypeEqual(qv_shape_type(shape, qv_element_type(result)), mlirValueGetType(result)))
    return (MlirValue){0};
  return qv_emit_reshape(builder, emit_named(builder, op, factors, sizes), shape);
}

bool qv_lower_dot(qv_builder builder, MlirOperation op, MlirValue *out_results) {
  factor factors[2];
  if (!read_factors(op, factors)) return false;
  qv_shape shape = {0};
  for (int role = 0; role < SUMMED; role++) {
    const factor *owner = &factors[role == COLUMNS];
    for (int64_t i = 0; i < owner->axes[role].count; i++)
      shape.sizes[shape.rank++] = qv_emit_extent(builder, owner->tensor, owner->axes[role].at[i]);
  }
  *out_results = emit_for_blas(builder, op, factors, &shape);
  if (!out_results->ptr) *out_results = emit_nest(builder, op, factors, &shape);
  return true;
}
