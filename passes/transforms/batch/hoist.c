/* Moves invariant ops out of a loop, so that "invariant" then means "defined outside it". */
#include "transforms/batch/lift.h"

/* A fresh tensor stays by the ops that write into it. Outside the loop, each step would copy it. */
static bool makes_a_destination(MlirOperation op) {
  return qv_op_is(op, "tensor.empty") ||
         (qv_op_is(op, "linalg.fill") &&
          qv_op_is(qv_definition(qv_operand(op, 1)), "tensor.empty"));
}

static bool cannot_fail(MlirOperation op) {
  static const char *const names[] = {"qv.columns", "index.constant", "tensor.from_elements"};
  for (size_t i = 0; i < QV_COUNT_OF(names); i++)
    if (qv_op_is(op, names[i])) return true;
  /* The verifier has checked a constant window of a static shape. */
  if (qv_op_is(op, "tensor.extract_slice"))
    return qv_operand_count(op) == 1 &&
           mlirShapedTypeHasStaticShape(mlirValueGetType(qv_operand(op, 0)));
  if (qv_op_is(op, "tensor.dim")) return !qv_index_of(qv_operand(op, 1)).value.ptr;
  if (makes_a_destination(op))
    return qv_count_results(op) && mlirShapedTypeHasStaticShape(mlirValueGetType(qv_result(op)));
  bool divides = strstr(qv_op_name(op), "div") || strstr(qv_op_name(op), "rem");
  return qv_op_has_prefix(op, "arith.") &&
         (!divides || mlirTypeIsAFloat(qv_element_type(qv_result(op))));
}

/* What is left in the body of an invariant value is at most a fill and its tensor.empty. */
static void hoist_value(const qv_rows *rows, MlirValue value) {
  if (qv_is_invariant(rows, value)) return;
  MlirOperation op = qv_definition(value);
  for (size_t i = 0; i < qv_operand_count(op); i++) hoist_value(rows, qv_operand(op, i));
  mlirOperationMoveBefore(op, rows->loop);
}

/* The runtime computes rows that agree once, and fills a destination faster than a loop of copies.
 */
static bool fills_rows(const qv_lifter *lifter, MlirOperation site) {
  for (size_t r = 0; r < qv_count_results(site); r++)
    if (qv_find_outlet(lifter, qv_nth_result(site, r)).write.ptr) return true;
  return false;
}

static void hoist(const qv_lifter *lifter, bool has_a_row, bool takes_sites) {
  const qv_rows *rows = &lifter->rows;
  qv_op_list ops = qv_list_body(qv_body(rows->loop));
  qv_value_list used = {0};
  qv_map is_held_back = {0};
  for (size_t i = 0; i < ops.count; i++) {
    MlirOperation op = ops.items[i];
    used.count = 0;
    qv_append_used(op, &used);
    bool is_invariant = (has_a_row || cannot_fail(op)) && !qv_draws_shots(lifter->callees, op);
    for (size_t j = 0; is_invariant && j < used.count; j++)
      is_invariant = qv_is_marked(&is_held_back, qv_definition(used.items[j]));
    bool is_site = qv_is_site(lifter->callees, op);
    if (is_invariant && is_site) is_invariant = takes_sites && !fills_rows(lifter, op);

    if (is_invariant && makes_a_destination(op)) {
      qv_mark(&is_held_back, op);
    } else if (is_invariant) {
      for (size_t j = 0; j < used.count; j++) hoist_value(rows, used.items[j]);
      mlirOperationMoveBefore(op, rows->loop);
    } else if (is_site) {
      for (size_t j = 0; j < qv_site_input_count(op); j++)
        if (qv_is_marked(&is_held_back, qv_definition(qv_operand(op, j))))
          hoist_value(rows, qv_operand(op, j));
    }
  }
  free(ops.items);
  free(used.items);
  qv_map_clear(&is_held_back);
}

/* Where a site's results go shows only once the windows' sizes have been hoisted. */
void qv_hoist_invariants(qv_lifter *lifter, bool has_a_row) {
  for (int takes_sites = 0; takes_sites < 2; takes_sites++) {
    hoist(lifter, has_a_row, takes_sites);
    free(lifter->is_row_wise);
    lifter->is_row_wise = qv_find_row_wise(&lifter->rows);
  }
}
