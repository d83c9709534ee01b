#include "passes/pipeline.h"

#include "passes/verify.h"
#include "support/array.h"
#include "support/ir.h"
#include "transforms/transforms.h"

static const qv_pass pipeline[] = {
    {"qv-scatter-to-slice", "Turn scatters into updates of slices, or compact loops",
     qv_scatter_run},
    {"qv-unpeel", "Put an iteration that stands before its loop back into it", qv_unpeel_run},
    {"qv-differentiate", "Turn derivatives into reverse code and adjoint batches",
     qv_differentiate_run},
    {"qv-batch", "Turn a loop of independent circuit calls into one batched op", qv_batch_run},
    {"qv-simplify", "Cancel and merge gates, and fold and share their angles", qv_simplify_run},
    {"qv-bufferize", "Turn tensors into buffers that are written in place", qv_bufferize_run},
};

const qv_pass *qv_pipeline_pass(size_t index) {
  return index < QV_COUNT_OF(pipeline) ? &pipeline[index] : NULL;
}

bool qv_pipeline_run_on_tensors(MlirModule module) {
  for (const qv_pass *pass = pipeline; pass->run != qv_bufferize_run; pass++)
    if (!pass->run(mlirModuleGetOperation(module))) return false;
  return true;
}

bool qv_pipeline_bufferize(MlirModule module) {
  return qv_bufferize_run(mlirModuleGetOperation(module));
}

/* A row of the table has no state, so MLIR has nothing to construct, copy or destroy. */
static void keep_row(void *row) { (void)row; }
static void *share_row(void *row) { return row; }

static void run_row(MlirOperation module, MlirExternalPass pass, void *row) {
  if (!((const qv_pass *)row)->run(module) || !qv_verify(mlirModuleFromOperation(module)))
    mlirExternalPassSignalFailure(pass);
}

static MlirPass create_pass(const qv_pass *row) {
  MlirExternalPassCallbacks callbacks = {
      .construct = keep_row, .destruct = keep_row, .clone = share_row, .run = run_row};
  return mlirCreateExternalPass(mlirTypeIDCreate(row), qv_ref(row->name), qv_ref(row->name),
                                qv_ref(row->summary), qv_ref("builtin.module"), 0, NULL, callbacks,
                                (void *)row);
}

bool qv_pipeline_add(MlirOpPassManager manager, MlirStringRef name) {
  bool all = mlirStringRefEqual(name, qv_ref(QV_PIPELINE_NAME));
  bool found = false;
  for (size_t i = 0; i < QV_COUNT_OF(pipeline); i++) {
    if (!all && !mlirStringRefEqual(name, qv_ref(pipeline[i].name))) continue;
    mlirOpPassManagerAddOwnedPass(manager, create_pass(&pipeline[i]));
    found = true;
  }
  return found;
}
