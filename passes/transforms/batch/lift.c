/* Takes the sites out of a loop in their order. What is left of the body reads their results from
 * the batches', so a later site finds them as views, and a reduction keeps its order. */
#include "transforms/batch/lift.h"

static bool needs_temporary(const qv_rows *rows, MlirValue input) {
  return !qv_is_invariant(rows, input) && !qv_is_row_view(rows, input);
}

/* The rows' axis becomes the batch's first. An invariant input has the axis -1. */
static void add_axis(qv_site_port *port, int64_t rank, qv_stack stack) {
  for (int64_t b = rank; b > 0; b--) {
    int32_t axis = port->axes[b - 1];
    port->axes[b] = axis + (stack.axis >= 0 && axis >= stack.axis);
  }
  port->axes[0] = (int32_t)stack.axis;
  port->tensor = stack.tensor;
}

static void stack_inputs(qv_lifter *lifter, qv_site *site) {
  const qv_rows *rows = &lifter->rows;
  qv_value_list computed = {0};
  qv_site_port **waiting = qv_allocate(site->input_count, sizeof *waiting);
  for (size_t i = 0; i < site->input_count; i++) {
    MlirValue input = site->ports[i].tensor;
    if (needs_temporary(rows, input)) {
      waiting[computed.count] = &site->ports[i];
      QV_PUSH(computed, input);
    } else {
      add_axis(&site->ports[i], site->rank,
               qv_is_invariant(rows, input) ? (qv_stack){input, -1}
                                            : qv_emit_view_stack(rows, input));
    }
  }
  qv_stack *stacks = qv_allocate(computed.count, sizeof *stacks);
  qv_split_off(lifter, &computed, stacks);
  for (size_t i = 0; i < computed.count; i++) add_axis(waiting[i], site->rank, stacks[i]);
  free(stacks);
  free(waiting);
  free(computed.items);
}

/* A short chunk fills part of a temporary. Putting that part back keeps it in the same buffer. */
static MlirValue close_temporary(const qv_rows *rows, MlirValue destination, MlirValue filled) {
  MlirOperation part = qv_definition(destination);
  if (!qv_reads_window(part)) return filled;
  qv_window_axis window[QV_MAX_RANK];
  qv_read_window(part, window);
  return qv_emit_window_write(qv_builder_before(rows->loop), filled, qv_windowed(part), window);
}

static void emit_batch(qv_lifter *lifter, qv_site *site, qv_outlet *outlets) {
  const qv_rows *rows = &lifter->rows;
  qv_site_port *results = site->ports + site->input_count;
  stack_inputs(lifter, site);
  for (size_t r = 0; r < qv_count_results(site->op); r++) {
    MlirValue result = results[r].tensor;
    add_axis(&results[r], site->rank,
             outlets[r].write.ptr ? qv_open_outlet(rows, &outlets[r], result)
                                  : qv_emit_temporary(lifter, result));
  }
  site->rank++;
  MlirOperation batch = qv_site_emit(qv_builder_before(rows->loop), site);
  for (size_t r = 0; r < qv_count_results(site->op); r++) {
    MlirValue result = qv_nth_result(site->op, r), filled = qv_nth_result(batch, r);
    if (outlets[r].write.ptr)
      qv_close_outlet(rows, &outlets[r], result, filled);
    else
      filled = close_temporary(rows, results[r].tensor, filled);
    qv_read_from_stack(rows, result, (qv_stack){filled, results[r].axes[0]});
  }
}

/* If it returns true, the site is still in the body, with no use. */
static bool lift(qv_lifter *lifter, MlirOperation op) {
  qv_site site = qv_site_read(op);
  qv_outlet *outlets = qv_allocate(qv_count_results(op), sizeof *outlets);
  bool can = true;
  for (size_t i = 0; can && i < site.input_count; i++)
    can = qv_is_storable(qv_operand(op, i)) || !needs_temporary(&lifter->rows, qv_operand(op, i));
  for (size_t r = 0; can && r < qv_count_results(op); r++) {
    outlets[r] = qv_find_outlet(lifter, qv_nth_result(op, r));
    can = outlets[r].write.ptr || qv_is_storable(qv_nth_result(op, r));
  }
  if (can) emit_batch(lifter, &site, outlets);
  free(outlets);
  free(site.ports);
  return can;
}

/* `is_tied` holds the ops that depend on a carried value. None of them is erased while it is in
 * use, so no new op can have the address of one. */
static bool has_tied(const qv_rows *rows, const qv_map *is_tied, const qv_value_list *values) {
  for (size_t i = 0; i < values->count; i++) {
    MlirValue value = values->items[i];
    if (qv_is_invariant(rows, value) || qv_same(value, rows->counter)) continue;
    if (mlirValueIsABlockArgument(value) || qv_is_marked(is_tied, qv_definition(value)))
      return true;
  }
  return false;
}

void qv_lift_sites(qv_lifter *lifter) {
  qv_rows *rows = &lifter->rows;
  qv_rows_emit_number(rows);
  qv_map is_tied = {0};
  qv_value_list used = {0};
  MlirOperation op = mlirBlockGetFirstOperation(qv_body(rows->loop));
  while (op.ptr) {
    bool is_site = qv_is_site(lifter->callees, op);
    used.count = 0;
    for (size_t i = 0; is_site && i < qv_site_input_count(op); i++)
      QV_PUSH(used, qv_operand(op, i));
    bool is_lifted = is_site && !has_tied(rows, &is_tied, &used) && lift(lifter, op);
    MlirOperation next = mlirOperationGetNextInBlock(op);
    if (is_lifted) {
      mlirOperationDestroy(op);
      lifter->site_count++;
    } else {
      qv_append_used(op, &used);
      if (has_tied(rows, &is_tied, &used)) qv_mark(&is_tied, op);
    }
    op = next;
  }
  free(used.items);
  qv_map_clear(&is_tied);
}
