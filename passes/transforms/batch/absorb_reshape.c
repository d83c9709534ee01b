/* A reshape of a site's results that splits their rows, or adds an axis of one row, is a batch with
 * more axes. */
#include "transforms/batch/absorb.h"

enum { MAX_CHAIN = 8 };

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
    while (qv_is_batch_axis(port, rank, axis) && size > 0 && size < from.extents[axis] &&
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

MlirValue qv_final_shape(MlirValue result) {
  MlirValue last = result;
  for (int i = 0; i < MAX_CHAIN; i++) {
    MlirOperation user = qv_only_user(result);
    if (!user.ptr || !qv_same(qv_reshape_source(qv_result(user)), result)) break;
    result = qv_result(user);
    if (qv_is_tensor(result)) last = result;
  }
  return last;
}

/* The first tensor in the chain of reshapes that makes `input`. */
static MlirValue first_shape(MlirValue input) {
  MlirValue first = input;
  for (int i = 0; i < MAX_CHAIN && (input = qv_reshape_source(input)).ptr; i++)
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
    MlirValue reshaped = qv_final_shape(port->tensor);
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

bool qv_cross_reshapes(qv_site *site) {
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
