/* The derivatives of linalg's ops. One that maps and sums is reversed by others over the same
 * loops, which sum into the adjoints. Any other is unfolded into plain loops first. */
#include "transforms/differentiate/nest.h"

/* A value whose adjoint the op adds to: an operand, or a scalar that its body captures. */
typedef struct target {
  MlirValue value;
  size_t operand; /* past the last for a capture */
  const qv_list *map;
  bool is_done;
} target;

typedef struct nest_reverser {
  qv_reverser *reverser;
  qv_nest nest;
  bool reduces;
  qv_value_list captures;
  QV_ARRAY(target) targets;
} nest_reverser;

static bool is_sum(const qv_nest *nest, size_t result) {
  MlirOpOperand use = qv_only_use(qv_loop_element(nest->op, nest->input_count + result));
  MlirOperation sum = use.ptr ? mlirOpOperandGetOwner(use) : (MlirOperation){0};
  return (qv_op_is(sum, "arith.addf") || qv_op_is(sum, "complex.add")) &&
         qv_only_use(qv_result(sum)).ptr &&
         qv_same(qv_operand(qv_last_op(qv_body(nest->op)), result), qv_result(sum));
}

static bool maps_and_sums(const nest_reverser *self) {
  for (size_t i = 0; i < self->captures.count; i++)
    if (qv_is_tensor(self->captures.items[i])) return false;
  QV_EACH_OP(op, qv_body(self->nest.op)) {
    if (mlirOperationGetNumRegions(op)) return false;
  }
  for (size_t r = 0; self->reduces && r < qv_count_results(self->nest.op); r++)
    if (!is_sum(&self->nest, r)) return false;
  return true;
}

static bool have_one_map(const target *a, const target *b) {
  return a->map->count == b->map->count &&
         !memcmp(a->map->at, b->map->at, (size_t)a->map->count * sizeof *a->map->at);
}

/* Whether each element of the target's adjoint is written exactly once, and has nothing so far. */
static bool starts_afresh(const nest_reverser *self, const target *own) {
  return qv_is_tensor(own->value) && !qv_adjoint(self->reverser, own->value).ptr &&
         own->map->count == self->nest.loop_count && qv_map_covers(own->map, own->map->count);
}

static MlirValue emit_destination(nest_reverser *self, const target *own) {
  qv_builder builder = self->reverser->builder;
  if (starts_afresh(self, own)) {
    qv_shape shape = qv_shape_of(builder, own->value);
    return qv_emit_empty(builder, &shape, qv_element_type(own->value));
  }
  MlirValue sum = qv_adjoint_or_zeros(self->reverser, own->value);
  return qv_is_tensor(sum) ? sum : qv_emit_boxed(builder, sum);
}

/* Fills the body of `loops`, whose inputs are the op's operands and its results' adjoints. `sums`
 * holds the group's elements so far, where they have any, and gets the new ones. */
static bool reverse_body(nest_reverser *self, MlirOperation loops, target *const *group,
                         size_t count, MlirValue *sums) {
  qv_reverser *reverser = self->reverser;
  const qv_nest *nest = &self->nest;
  size_t result_count = qv_count_results(nest->op), next = nest->operand_count;
  MlirValue *elements = qv_allocate(next + result_count + self->captures.count, sizeof *elements);
  MlirValue *cotangents = elements + next, *outside = cotangents + result_count;
  for (size_t i = 0; i < nest->operand_count; i++) {
    elements[i] = qv_loop_element(loops, i);
    /* A sum's derivative does not depend on how far it has come. */
    if (self->reduces && i >= nest->input_count)
      elements[i] = qv_like(reverser->builder, elements[i], 0);
    qv_set_varied(reverser, elements[i], false);
  }
  for (size_t r = 0; r < result_count; r++)
    if (qv_adjoint(reverser, qv_nth_result(nest->op, r)).ptr)
      cotangents[r] = qv_loop_element(loops, next++);
  for (size_t i = 0; i < self->captures.count; i++) {
    outside[i] = qv_adjoint(reverser, self->captures.items[i]);
    qv_set_varied(reverser, self->captures.items[i], false);
  }
  MlirValue *inner = qv_allocate(count, sizeof *inner);
  for (size_t i = 0; i < count; i++) {
    inner[i] =
        group[i]->operand < nest->operand_count ? elements[group[i]->operand] : group[i]->value;
    qv_set_varied(reverser, inner[i], true);
    qv_set_adjoint(reverser, inner[i], sums[i]);
  }
  bool ok = qv_reverse_region(reverser, nest->op, 0, elements, cotangents, NULL);
  for (size_t i = 0; ok && i < count; i++) sums[i] = qv_adjoint_or_zeros(reverser, inner[i]);
  for (size_t i = 0; i < self->captures.count; i++) {
    qv_set_varied(reverser, self->captures.items[i], true);
    qv_set_adjoint(reverser, self->captures.items[i], outside[i]);
  }
  free(inner);
  free(elements);
  return ok;
}

static bool reverse_group(nest_reverser *self, target *const *group, size_t count) {
  qv_reverser *reverser = self->reverser;
  const qv_nest *nest = &self->nest;
  qv_value_list operands = {0};
  QV_ARRAY(qv_list) maps = {0};
  for (size_t i = 0; i < nest->operand_count; i++) {
    QV_PUSH(operands, qv_operand(nest->op, i));
    QV_PUSH(maps, nest->maps[i]);
  }
  for (size_t r = 0; r < qv_count_results(nest->op); r++) {
    MlirValue cotangent = qv_adjoint(reverser, qv_nth_result(nest->op, r));
    if (!cotangent.ptr) continue;
    QV_PUSH(operands, cotangent);
    QV_PUSH(maps, nest->maps[nest->input_count + r]);
  }
  size_t inputs = operands.count;
  for (size_t i = 0; i < count; i++) {
    QV_PUSH(operands, emit_destination(self, group[i]));
    QV_PUSH(maps, *group[i]->map);
  }
  MlirOperation loops = qv_open_loops(&reverser->builder, (qv_loops){.count = nest->loop_count,
                                                                     .inputs = inputs,
                                                                     .outputs = count,
                                                                     .operands = operands.items,
                                                                     .maps = maps.items});
  MlirValue *sums = qv_allocate(count, sizeof *sums);
  for (size_t i = 0; i < count; i++)
    if (!starts_afresh(self, group[i])) sums[i] = qv_loop_element(loops, inputs + i);
  bool ok = reverse_body(self, loops, group, count, sums);
  if (ok) qv_close_loops(&reverser->builder, count, sums);
  for (size_t i = 0; ok && i < count; i++)
    qv_set_adjoint(reverser, group[i]->value,
                   qv_is_tensor(group[i]->value) ? sums[i]
                                                 : qv_emit_uniform(reverser->builder, sums[i]));
  free(sums);
  free(maps.items);
  free(operands.items);
  return ok;
}

/* Targets with one map share a pass over the loops, unless they are the same value. */
static bool reverse_groups(nest_reverser *self) {
  target **group = qv_allocate(self->targets.count, sizeof *group);
  bool ok = true;
  for (size_t first = 0; ok && first < self->targets.count; first++) {
    size_t count = 0;
    for (size_t i = first; i < self->targets.count; i++) {
      target *next = &self->targets.items[i];
      bool joins = !next->is_done && have_one_map(next, &self->targets.items[first]);
      for (size_t j = 0; j < count; j++) joins = joins && !qv_same(group[j]->value, next->value);
      if (joins) group[count++] = next;
      next->is_done |= joins;
    }
    ok = !count || reverse_group(self, group, count);
  }
  free(group);
  return ok;
}

static bool reverse_nest(nest_reverser *self) {
  static const qv_list no_axes = {0};
  qv_reverser *reverser = self->reverser;
  const qv_nest *nest = &self->nest;
  for (size_t i = 0; i < nest->operand_count; i++) {
    MlirValue value = qv_operand(nest->op, i);
    if (!qv_is_varied(reverser, value) || qv_is_unused(qv_loop_element(nest->op, i))) continue;
    if (self->reduces && i >= nest->input_count)
      qv_accumulate(reverser, value,
                    qv_adjoint(reverser, qv_nth_result(nest->op, i - nest->input_count)));
    else
      QV_PUSH(self->targets, (target){.value = value, .operand = i, .map = &nest->maps[i]});
  }
  for (size_t i = 0; i < self->captures.count; i++)
    QV_PUSH(self->targets, (target){self->captures.items[i], nest->operand_count, &no_axes, false});
  return qv_reverse_product(reverser, nest) || reverse_groups(self);
}

bool qv_reverse_structured(qv_reverser *self, MlirOperation op) {
  nest_reverser own = {.reverser = self, .captures = qv_varied_captures(self, op)};
  bool ok = qv_nest_read(op, &own.nest) || qv_fail_to_reverse(op);
  if (ok) {
    own.reduces = !qv_map_covers(&own.nest.maps[own.nest.input_count], own.nest.loop_count);
    ok = maps_and_sums(&own) ? reverse_nest(&own)
                             : qv_reverse_unfolded(self, op, qv_unfold_structured);
  }
  free(own.nest.maps);
  free(own.captures.items);
  free(own.targets.items);
  return ok;
}
