/* Rebuilds each site to take over the transposes and reshapes around it, which then cost no copy.
 */
#include "transforms/batch/absorb.h"

#include "support/effects.h"
#include "transforms/batch/rewrites.h"

/* A longer chain of such ops keeps the rest. */
enum { MAX_ROUNDS = 8 };

/* A destination of the shape that the port now has. Only a transpose's can have dynamic extents. */
static MlirValue emit_destination(const qv_site *site, size_t index) {
  MlirValue made = site->ports[index].tensor;
  if (mlirOperationEqual(qv_definition(made), site->op)) return qv_operand(site->op, index);
  qv_builder builder = qv_builder_before(site->op);
  qv_index sizes[QV_MAX_RANK];
  for (int64_t i = 0; i < qv_rank(made); i++) {
    sizes[i] = (qv_index){.constant = qv_extent(made, i)};
    if (sizes[i].constant >= 0) continue;
    MlirAttribute order = qv_attribute(qv_definition(made), "permutation");
    sizes[i] =
        qv_emit_size(builder, qv_operand(site->op, index), mlirDenseI64ArrayGetElement(order, i));
  }
  MlirValue blank = qv_emit_blank(builder, qv_element_type(made), qv_rank(made), sizes);
  mlirValueSetType(blank, mlirValueGetType(made));
  return blank;
}

/* The ports' results are now values further on, which the new batch replaces. */
static MlirOperation rebuild(qv_site *site) {
  size_t count = site->port_count - site->input_count;
  MlirValue *replaced = qv_allocate(count, sizeof *replaced);
  for (size_t r = 0; r < count; r++) {
    replaced[r] = site->ports[site->input_count + r].tensor;
    site->ports[site->input_count + r].tensor = emit_destination(site, site->input_count + r);
  }
  MlirOperation batch = qv_site_emit(qv_builder_before(site->op), site);
  for (size_t r = 0; r < count; r++)
    mlirValueReplaceAllUsesOfWith(replaced[r], qv_nth_result(batch, r));
  for (size_t r = 0; r < count; r++)
    if (!mlirOperationEqual(qv_definition(replaced[r]), site->op))
      qv_erase_with_producers(qv_definition(replaced[r]));
  qv_erase_with_producers(site->op);
  free(replaced);
  return batch;
}

/* Null if the step finds nothing to do. */
static MlirOperation apply(MlirOperation op, bool (*step)(qv_site *)) {
  qv_site site = qv_site_read(op);
  MlirOperation batch = step(&site) ? rebuild(&site) : (MlirOperation){0};
  free(site.ports);
  return batch;
}

typedef struct finder {
  qv_callees *callees;
  qv_op_list sites;
} finder;

static MlirWalkResult find_site(MlirOperation op, void *user) {
  finder *self = user;
  if (qv_is_site(self->callees, op)) QV_PUSH(self->sites, op);
  return MlirWalkResultAdvance;
}

void qv_absorb_layouts(qv_callees *callees, MlirOperation root) {
  finder self = {.callees = callees};
  mlirOperationWalk(root, find_site, &self, MlirWalkPreOrder);
  for (size_t i = 0; i < self.sites.count; i++) {
    MlirOperation op = self.sites.items[i];
    for (int round = 0; op.ptr && round < MAX_ROUNDS; round++) {
      for (size_t r = 0; qv_op_is(op, "qv.batch") && r < qv_count_results(op); r++)
        qv_advance_transpose(qv_nth_result(op, r));
      MlirOperation changed =
          qv_op_is(op, "qv.batch") ? apply(op, qv_cross_transposes) : (MlirOperation){0};
      op = changed.ptr ? changed : apply(op, qv_cross_reshapes);
    }
  }
  free(self.sites.items);
}
