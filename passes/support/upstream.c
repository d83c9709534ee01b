#include "support/upstream.h"

static void ignore(MlirStringRef text, void *user) {
  (void)text;
  (void)user;
}

bool qv_add_upstream(MlirOpPassManager manager, MlirStringRef pipeline) {
  return mlirLogicalResultIsSuccess(mlirOpPassManagerAddPipeline(manager, pipeline, ignore, NULL));
}

bool qv_run_upstream(MlirOperation op, const char *pipeline) {
  MlirPassManager manager =
      mlirPassManagerCreateOnOperation(mlirOperationGetContext(op), qv_ref(qv_op_name(op)));
  /* It would check the whole op again after each pass. */
  mlirPassManagerEnableVerifier(manager, false);
  bool ok = qv_add_upstream(mlirPassManagerGetAsOpPassManager(manager), qv_ref(pipeline)) ||
            qv_fail(op, "'%s' is not a list of passes", pipeline);
  ok = ok && mlirLogicalResultIsSuccess(mlirPassManagerRunOnOp(manager, op));
  mlirPassManagerDestroy(manager);
  return ok;
}
