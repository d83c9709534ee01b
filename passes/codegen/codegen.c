/* Runs the steps in order, and owns the image that they fill. */
#include "codegen/steps.h"

#include "support/upstream.h"

void *qv_codegen_keep(qv_codegen *self, const void *data, size_t count, size_t item_size) {
  void *block = qv_allocate(count + 1, item_size);
  if (data) memcpy(block, data, count * item_size);
  QV_PUSH(self->owned->blocks, block);
  return block;
}

const char *qv_codegen_keep_text(qv_codegen *self, const char *text) {
  return qv_codegen_keep(self, text, strlen(text), 1);
}

qv_location qv_codegen_keep_location(qv_codegen *self, MlirLocation location) {
  qv_location place = qv_location_from_mlir(location);
  if (!place.file) place = qv_location_from_mlir(self->location);
  if (!place.file) return place;
  qv_key file = qv_key_pointer(place.file);
  if (qv_map_get(&self->block_of_file, file) == QV_NONE) {
    qv_map_set(&self->block_of_file, file, (uint32_t)self->owned->blocks.count);
    qv_codegen_keep_text(self, place.file);
  }
  place.file = self->owned->blocks.items[qv_map_get(&self->block_of_file, file)];
  return place;
}

/* Upstream's passes cost milliseconds even where they find nothing to do. */
typedef struct wanted_passes {
  const char *passes;
  const char *op_prefixes[4]; /* up to a NULL */
} wanted_passes;

static bool is_wanted(const qv_codegen *self, const wanted_passes *row) {
  qv_op_list ops = qv_codegen_list(self->module);
  bool found = false;
  for (const char *const *prefix = row->op_prefixes; *prefix; prefix++)
    for (size_t i = 0; i < ops.count && !found; i++)
      found = qv_op_has_prefix(ops.items[i], *prefix);
  free(ops.items);
  return found;
}

static bool run_where_wanted(qv_codegen *self, const wanted_passes *rows, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (is_wanted(self, &rows[i]) && !qv_run_upstream(self->module, rows[i].passes)) return false;
  return true;
}

static const wanted_passes before_sites[] = {
    {"expand-realloc", {"memref.realloc"}},
    {"bufferization-lower-deallocations,convert-bufferization-to-memref", {"bufferization."}},
};

static const wanted_passes after_sites[] = {
    {"convert-linalg-to-loops", {"linalg."}},
    {"memref-expand", {"memref.reshape"}},
    {"expand-strided-metadata", {"memref.subview", "memref.expand_shape", "memref.collapse_shape"}},
    {"affine-expand-index-ops,lower-affine", {"affine."}},
};

/* A buffer that a loop only hands on is then seen to be one buffer. */
static bool settle_loops(const qv_codegen *self) {
  qv_op_list ops = qv_codegen_list(self->module);
  bool carries = false;
  for (size_t i = 0; i < ops.count; i++)
    for (intptr_t j = 0;
         qv_op_is(ops.items[i], "scf.for") && j < mlirOperationGetNumResults(ops.items[i]); j++)
      carries |= qv_codegen_is_array(mlirOperationGetResult(ops.items[i], j));
  free(ops.items);
  return !carries || qv_run_upstream(self->module, "canonicalize");
}

static void host_products_and_bounds(qv_codegen *self) {
  qv_op_list ops = qv_codegen_list(self->module);
  for (size_t i = 0; i < ops.count; i++)
    if (!qv_codegen_host_product(self, ops.items[i])) qv_codegen_guard_bounds(self, ops.items[i]);
  free(ops.items);
}

/* A pass may have removed or added symbols. */
static void index_symbols(qv_codegen *self) {
  if (self->symbols.ptr) mlirSymbolTableDestroy(self->symbols);
  self->symbols = mlirSymbolTableCreate(self->module);
}

static bool put_in_hosted_form(qv_codegen *self) {
  index_symbols(self);
  qv_codegen_fold_markers(self);
  if (!qv_codegen_prune(self) || !qv_codegen_check(self) || !qv_codegen_read_signature(self) ||
      !run_where_wanted(self, before_sites, QV_COUNT_OF(before_sites)) || !settle_loops(self))
    return false;
  index_symbols(self);
  if (!qv_codegen_host_boundary(self)) return false;
  qv_codegen_host_quantum(self);
  host_products_and_bounds(self);
  if (!run_where_wanted(self, after_sites, QV_COUNT_OF(after_sites))) return false;
  qv_codegen_guard_arithmetic(self);
  return true;
}

static bool is_loop(MlirOperation op) {
  return qv_op_has_prefix(op, "scf.for") || qv_op_is(op, "scf.while") ||
         qv_op_is(op, "scf.parallel") || mlirOperationGetNumSuccessors(op);
}

/* A loop that records on a tape spends its time in the host, however well it is compiled. */
static bool has_hot_loop(const qv_codegen *self) {
  qv_op_list ops = qv_codegen_list(self->module);
  qv_map records = {0};
  bool found = false;
  for (size_t i = 0; i < ops.count && !found; i++) {
    MlirOperation op = ops.items[i];
    if (qv_map_get(&records, qv_key_pointer(op.ptr)) != QV_NONE ||
        (qv_op_is(op, "qv.host") &&
         self->owned->sites.items[qv_codegen_site_number(op)].kind >= QV_SITE_TAPE_BEGIN))
      qv_map_set(&records, qv_key_pointer(mlirOperationGetParentOperation(op).ptr), 0);
    else
      found = is_loop(op);
  }
  qv_map_clear(&records);
  free(ops.items);
  return found;
}

static void publish(qv_owned_image *owned) {
  qv_image *image = &owned->image;
  image->sites = owned->sites.items;
  image->site_count = owned->sites.count;
  image->constants = owned->constants.items;
  image->constant_count = owned->constants.count;
  image->circuits = owned->circuits.items;
  image->circuit_count = owned->circuits.count;
}

static bool read_seed(qv_codegen *self) {
  MlirAttribute seed = qv_attribute(self->module, "qv.seed");
  if (!seed.ptr) return true;
  if (!mlirAttributeIsAInteger(seed) ||
      !mlirTypeEqual(mlirAttributeGetType(seed), mlirIntegerTypeGet(self->context, 64)))
    return qv_fail(self->module, "'qv.seed' must be an i64");
  self->owned->image.has_seed = true;
  self->owned->image.seed = (uint64_t)mlirIntegerAttrGetValueInt(seed);
  return true;
}

static qv_image *generate(MlirModule module, const char *name, FILE *listing,
                          LLVMValueRef *out_code) {
  MlirOperation entry = qv_find_entry(module, name);
  if (!entry.ptr) return NULL;
  qv_codegen self = {.context = mlirModuleGetContext(module),
                     .module = mlirModuleGetOperation(module),
                     .entry = entry,
                     .out_code = out_code,
                     .location = mlirOperationGetLocation(entry),
                     .owned = qv_allocate(1, sizeof *self.owned)};
  static const char *const built[] = {"affine", "cf", "llvm"};
  bool ok = read_seed(&self) && put_in_hosted_form(&self);
  if (ok && (listing || !qv_codegen_script(&self))) {
    for (size_t i = 0; i < QV_COUNT_OF(built); i++)
      mlirContextGetOrLoadDialect(self.context, qv_ref(built[i]));
    index_symbols(&self);
    self.has_hot_loop = has_hot_loop(&self);
    ok = qv_codegen_to_llvm_dialect(&self) && qv_codegen_machine(&self, listing);
  }
  mlirSymbolTableDestroy(self.symbols);
  qv_map_clear(&self.circuit_of_callee);
  qv_map_clear(&self.constant_of_name);
  qv_map_clear(&self.block_of_file);
  publish(self.owned);
  if (ok) return &self.owned->image;
  qv_image_destroy(&self.owned->image);
  return NULL;
}

qv_image *qv_image_compile(MlirModule module, const char *entry) {
  return generate(module, entry, NULL, NULL);
}

qv_image *qv_image_translate(MlirModule module, const char *entry, LLVMValueRef *out_code) {
  *out_code = NULL;
  return generate(module, entry, NULL, out_code);
}

bool qv_emit_llvm(MlirModule module, const char *entry, FILE *out) {
  qv_image *image = generate(module, entry, out, NULL);
  bool ok = image != NULL;
  qv_image_destroy(image);
  return ok;
}

void qv_image_destroy(qv_image *image) {
  qv_owned_image *owned = (qv_owned_image *)image;
  if (!owned) return;
  qv_machine_destroy(owned->machine);
  for (size_t i = 0; i < owned->lowered.count; i++) qv_lowered_destroy(owned->lowered.items[i]);
  for (size_t i = 0; i < owned->blocks.count; i++) free(owned->blocks.items[i]);
  free(owned->sites.items);
  free(owned->constants.items);
  free(owned->circuits.items);
  free(owned->lowered.items);
  free(owned->blocks.items);
  free(owned);
}
