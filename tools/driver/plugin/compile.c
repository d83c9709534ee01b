/* The plugin itself: the way from a source to a circuit or an image. */
#include "plugin/plugin.h"

#include "cache/outline.h"
#include "frontend/catalyst.h"
#include "passes/codegen.h"
#include "passes/pipeline.h"
#include "passes/verify.h"
#include "support/ir.h"

#include <stdlib.h>

static bool run_named_passes(MlirModule module, const char *list) {
  MlirOperation root = mlirModuleGetOperation(module);
  MlirPassManager manager =
      mlirPassManagerCreateOnOperation(mlirModuleGetContext(module), qv_ref("builtin.module"));
  MlirStringRef unknown;
  bool ok = qv_pipeline_add_text(mlirPassManagerGetAsOpPassManager(manager), list, &unknown) ||
            qv_fail(root, "'%.*s' is not a pass", (int)unknown.length, unknown.data);
  ok = ok && mlirLogicalResultIsSuccess(mlirPassManagerRunOnOp(manager, root));
  mlirPassManagerDestroy(manager);
  return ok;
}

const char *qv_plugin_choose_entry(MlirModule module, const char *wanted) {
  MlirOperation entry = qv_find_entry(module, wanted);
  if (!entry.ptr) return NULL;
  mlirOperationSetAttributeByName(entry, qv_ref("sym_visibility"),
                                  qv_string_attribute(mlirModuleGetContext(module), "public"));
  return qv_string_of(qv_attribute(entry, "sym_name"));
}

static void compile_module(qv_plugin_job *job, MlirModule module) {
  const qv_compile_options *options = job->options;
  if (!qv_catalyst_import(module) || !qv_verify(module)) return;
  const char *name = qv_plugin_choose_entry(module, options->entry);
  if (!name) return;
  if (job->outline) {
    qv_outline_printed(module, name, job->outline);
    if (job->recall(job)) return;
  }
  if (options->passes) {
    if (!run_named_passes(module, options->passes)) return;
  } else {
    if (!qv_pipeline_run_on_tensors(module)) return;
    MlirOperation entry = qv_find_entry(module, name);
    if (!entry.ptr) return;
    if (!options->wants_function && qv_is_table_entry(entry)) {
      job->circuit = qv_lower_table_entry(entry, NULL);
      return;
    }
    if (!qv_pipeline_bufferize(module)) return;
  }
  if (qv_verify(module)) job->image = qv_image_compile(module, name);
}

static MlirWalkResult find_stranger(MlirOperation op, void *found) {
  static const char *const known[] = {"stablehlo.", "chlo.",     "quantum.",
                                      "catalyst.",  "gradient.", "transform."};
  if (mlirOperationGetTypeID(op).ptr) return MlirWalkResultAdvance;
  for (size_t i = 0; i < sizeof known / sizeof *known; i++)
    if (qv_op_has_prefix(op, known[i])) return MlirWalkResultAdvance;
  *(bool *)found = true;
  return MlirWalkResultInterrupt;
}

static void drop_diagnostic(void *user, const qv_diagnostic *diagnostic) {
  (void)user;
  (void)diagnostic;
}

/* Catalyst's export holds a few transform ops that the import removes. If MLIR knows that dialect
 * it loads a dozen others for them, and every later pass pays for those. So the export is read
 * before they are known. Null, with the session ended, for any other text. */
static MlirModule parse_export(const qv_plugin_job *job, qv_session *session) {
  if (job->language != QV_LANGUAGE_MLIR ||
      !strstr(job->source->text, "\"transform.named_sequence\""))
    return (MlirModule){0};
  qv_session_begin(job->source, (qv_diagnostic_sink){drop_diagnostic, NULL}, session);
  MlirModule module = qv_session_parse(session, QV_LANGUAGE_MLIR);
  bool has_stranger = false;
  if (module.ptr)
    mlirOperationWalk(mlirModuleGetOperation(module), find_stranger, &has_stranger,
                      MlirWalkPreOrder);
  if (module.ptr && !has_stranger) {
    session->sink = job->sink;
    qv_dialect_add_upstream(session->context);
    return module;
  }
  if (module.ptr) mlirModuleDestroy(module);
  qv_session_end(session);
  return (MlirModule){0};
}

static void compile(qv_plugin_job *job) {
  qv_session session;
  MlirModule module = parse_export(job, &session);
  if (!module.ptr) {
    qv_session_begin(job->source, job->sink, &session);
    session.includes = job->options->includes;
    qv_dialect_add_upstream(session.context);
    module = qv_session_parse(&session, job->language);
  }
  job->parsed_at = job->now();
  if (module.ptr) {
    compile_module(job, module);
    mlirModuleDestroy(module);
  }
  qv_session_end(&session);
}

const qv_plugin QV_PLUGIN_TABLE = {compile, qv_image_destroy, qv_machine_load, qv_machine_destroy};
