/* A transpose of a site's input or result becomes another choice of axes, and a reshape that splits
 * a result's rows, or adds an axis of one row, becomes more axes. Neither then costs a copy. */
#include "support/effects.h"
#include "transforms/batch/body.h"
#include "transforms/batch/rewrites.h"
#include "transforms/batch/site.h"

/* A longer chain of such ops keeps the rest. */
enum { MAX_ROUNDS = 8 };

static bool is_batch_axis(const qv_site_port *port, int64_t rank, int64_t axis) {
  for (int64_t b = 0; b < rank; b++)
    if (port->axes[b] == axis) return true;
  return false;
}

/* Gives the port the tensor on the other side of a transpose, unless that reorders a row's axes. */
static bool cross_transpose(qv_site_port *port, int64_t rank, MlirOperation transpose) {
  if (!qv_op_is(transpose, "linalg.transpose") || qv_count_results(transpose) != 1) return false;
  bool is_input = qv_same(port->tensor, qv_result(transpose));
  MlirValue other = is_input ? qv_operand(transpose, 0) : qv_result(transpose);
  if (!qv_is_tensor(other) || (!is_input && !qv_same(port->tensor, qv_operand(transpose, 0))))
    return false;
  int32_t moved[QV_MAX_RANK] = {0};
  for (int32_t to = 0; to < qv_rank(other); to++) {
    int32_t from = (int32_t)mlirDenseI64ArrayGetElement(qv_attribute(transpose, "permutation"), to);
    moved[is_input ? to : from] = is_input ? from : to;
  }
  int32_t last = -1;
  for (int64_t axis = 0; axis < qv_rank(other); axis++) {
    if (qv_extent(port->tensor, axis) != qv_extent(other, moved[axis])) return false;
    if (is_batch_axis(port, rank, axis)) continue;
    if (moved[axis] < last) return false;
    last = moved[axis];
  }
  for (int64_t b = 0; b < rank; b++)
    if (port->axes[b] >= 0) port->axes[b] = moved[port->axes[b]];
  port->tensor = other;
  return true;
}

static MlirOperation only_user(MlirValue value) {
  MlirOpOperand use = qv_only_use(value);
  MlirOperation user = use.ptr ? mlirOpOperandGetOwner(use) : (MlirOperation){0};
  return user.ptr && qv_count_results(user) == 1 ? user : (MlirOperation){0};
}

static bool cross_transposes(qv_site *site) {
  bool changed = false;
  for (size_t i = 0; i < site->port_count; i++) {
    MlirValue tensor = site->ports[i].tensor;
    changed |= cross_transpose(&site->ports[i], site->rank,
                               i < site->input_count ? qv_definition(tensor) : only_user(tensor));
  }
  return changed;
}

/* How a reshape refines a batch: each axis is split into factors, after `units` new axes of one
 * row. */
typedef struct refinement {
  int64_t units;
  int64_t first[QV_MAX_RANK + 1]; /* for each old axis, where its factors start */
  qv_dims factors;
} refinement;

/* Finds the run of `to`'s axes that each of the port's becomes, and the axes of size 1 between. */
static bool match_runs(const qv_site_port *port, int64_t rank, const qv_dims *to, int64_t *starts,
                       int64_t *ends, qv_dims *out_units) {
  qv_dims from = qv_dims_of(port->tensor);
  int64_t at = 0;
  for (int64_t axis = 0;; axis++) {
    bool is_unit = axis < from.rank && from.extents[axis] == 1;
    while (!is_unit && at < to->rank && to->extents[at] == 1)
      out_units->extents[out_units->rank++] = at++;
    if (axis == from.rank || at == to->rank) return axis == from.rank && at == to->rank;
    starts[axis] = at;
    int64_t size = to->extents[at++];
    while (is_batch_axis(port, rank, axis) && size > 0 && size < from.extents[axis] &&
           at < to->rank)
      if (__builtin_mul_overflow(size, to->extents[at++], &size)) return false;
    if (size != from.extents[axis]) return false;
    ends[axis] = at;
  }
}

/* Whether `to`, the shape of a reshape of the port's tensor, refines the batch and keeps the rows'
 * shape. It then sets the port's axes. If `is_given`, the refinement must be `*how`. */
static bool refine(qv_site_port *port, int64_t rank, const qv_dims *to, bool is_given,
                   refinement *how) {
  int64_t starts[QV_MAX_RANK], ends[QV_MAX_RANK];
  qv_dims units = {0};
  if (!match_runs(port, rank, to, starts, ends, &units)) return false;
  if (!is_given) how->units = units.rank;
  if (units.rank > how->units) return false;
  qv_site_port refined = {.tensor = port->tensor};
  for (int64_t i = 0; i < how->units; i++)
    refined.axes[i] = i < units.rank ? (int32_t)units.extents[i] : -1;
  for (int64_t b = 0; b < rank; b++) {
    int32_t axis = port->axes[b];
    if (!is_given) how->first[b + 1] = how->first[b] + ends[axis] - starts[axis];
    if (axis >= 0 && ends[axis] - starts[axis] != how->first[b + 1] - how->first[b]) return false;
    for (int64_t f = how->first[b]; f < how->first[b + 1]; f++) {
      int64_t part = axis < 0 ? -1 : starts[axis] + f - how->first[b];
      if (!is_given) how->factors.extents[f] = to->extents[part];
      if (axis >= 0 && how->factors.extents[f] != to->extents[part]) return false;
      refined.axes[how->units + f] = (int32_t)part;
    }
  }
  *port = refined;
  return true;
}

/* The port's shape with each of the batch's axes split, after `units` axes of size 1. */
static qv_dims refined_dims(const qv_site_port *port, int64_t rank, const refinement *how,
                            int64_t units) {
  qv_dims dims = {0};
  while (dims.rank < units) dims.extents[dims.rank++] = 1;
  for (int64_t axis = 0; axis < qv_rank(port->tensor); axis++) {
    int64_t b = 0;
    while (b < rank && port->axes[b] != axis) b++;
    if (b == rank) dims.extents[dims.rank++] = qv_extent(port->tensor, axis);
    for (int64_t f = how->first[b]; b < rank && f < how->first[b + 1]; f++)
      dims.extents[dims.rank++] = how->factors.extents[f];
  }
  return dims;
}

/* The last tensor in the chain of reshapes that alone use `result`. */
static MlirValue final_shape(MlirValue result) {
  MlirValue last = result;
  for (int i = 0; i < MAX_ROUNDS; i++) {
    MlirOperation user = only_user(result);
    if (!user.ptr || !qv_same(qv_reshape_source(qv_result(user)), result)) break;
    result = qv_result(user);
    if (qv_is_tensor(result)) last = result;
  }
  return last;
}

/* The first tensor in the chain of reshapes that makes `input`. */
static MlirValue first_shape(MlirValue input) {
  MlirValue first = input;
  for (int i = 0; i < MAX_ROUNDS && (input = qv_reshape_source(input)).ptr; i++)
    if (qv_is_tensor(input)) first = input;
  return first;
}

/* An input keeps its first shape where that fits, and else gets the shape in `out_dims`. */
static bool refine_input(qv_site_port *port, int64_t rank, refinement *how, qv_dims *out_dims) {
  MlirValue source = first_shape(port->tensor);
  *out_dims = qv_dims_of(source);
  if (refine(port, rank, out_dims, true, how)) {
    port->tensor = source;
    return true;
  }
  *out_dims = refined_dims(port, rank, how, 0);
  return out_dims->rank < QV_VIEW_MAX_RANK && refine(port, rank, out_dims, true, how);
}

static bool refine_results(qv_site *site, refinement *how) {
  for (size_t i = site->input_count; i < site->port_count; i++) {
    qv_site_port *port = &site->ports[i];
    MlirValue reshaped = final_shape(port->tensor);
    qv_dims dims = qv_dims_of(reshaped);
    /* A destination has every axis, and so as many new ones as the first. */
    if (!mlirShapedTypeHasStaticShape(mlirValueGetType(reshaped)) ||
        !refine(port, site->rank, &dims, i > site->input_count, how) ||
        (how->units > 0 && port->axes[how->units - 1] < 0))
      return false;
    port->tensor = reshaped;
  }
  return how->units + how->first[site->rank] > site->rank;
}

static bool cross_reshapes(qv_site *site) {
  refinement how = {0};
  qv_dims *dims = qv_allocate(site->input_count, sizeof *dims);
  bool fits = refine_results(site, &how);
  for (size_t i = 0; fits && i < site->input_count; i++)
    fits = refine_input(&site->ports[i], site->rank, &how, &dims[i]);
  for (size_t i = 0; fits && i < site->input_count; i++)
    site->ports[i].tensor =
        qv_emit_regrouped(qv_builder_before(site->op), site->ports[i].tensor, &dims[i]);
  site->rank = how.units + how.first[site->rank];
  free(dims);
  return fits;
}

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
      MlirOperation changed =
          qv_op_is(op, "qv.batch") ? apply(op, cross_transposes) : (MlirOperation){0};
      op = changed.ptr ? changed : apply(op, cross_reshapes);
    }
  }
  free(self.sites.items);
}
