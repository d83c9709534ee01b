/* The plugin itself: the way from a source to a circuit or an image. */
#include "plugin/plugin.h"

#include "frontend/catalyst.h"
#include "passes/codegen.h"
#include "passes/pipeline.h"
#include "passes/verify.h"
#include "support/ir.h"

#include <ctype.h>
#include <stdlib.h>

static void ignore(MlirStringRef text, void *user) {
  (void)text;
  (void)user;
}

static bool add_pass(MlirModule module, MlirPassManager manager, const char *start,
                     const char *end) {
  while (start < end && isspace((unsigned char)*start)) start++;
  while (start < end && isspace((unsigned char)end[-1])) end--;
  MlirStringRef name = mlirStringRefCreate(start, (size_t)(end - start));
  MlirOpPassManager passes = mlirPassManagerGetAsOpPassManager(manager);
  return !name.length || qv_pipeline_add(passes, name) ||
         mlirLogicalResultIsSuccess(mlirOpPassManagerAddPipeline(passes, name, ignore, NULL)) ||
         qv_fail(mlirModuleGetOperation(module), "'%.*s' is not a pass", (int)name.length, start);
}

static bool run_named_passes(MlirModule module, const char *list) {
  MlirPassManager manager =
      mlirPassManagerCreateOnOperation(mlirModuleGetContext(module), qv_ref("builtin.module"));
  bool ok = true;
  int depth = 0;
  for (const char *c = list; ok && *c; c++) {
    depth += (*c == '(' || *c == '{') - (*c == ')' || *c == '}');
    if (*c != ',' || depth) continue;
    ok = add_pass(module, manager, list, c);
    list = c + 1;
  }
  ok = ok && add_pass(module, manager, list, list + strlen(list)) &&
       mlirLogicalResultIsSuccess(mlirPassManagerRunOnOp(manager, mlirModuleGetOperation(module)));
  mlirPassManagerDestroy(manager);
  return ok;
}

/* Returns its name. It is made public, since a pass may remove or change a private function. */
static const char *choose_entry(MlirModule module, const char *wanted) {
  MlirOperation entry = qv_find_entry(module, wanted);
  if (!entry.ptr) return NULL;
  mlirOperationSetAttributeByName(entry, qv_ref("sym_visibility"),
                                  qv_string_attribute(mlirModuleGetContext(module), "public"));
  return qv_string_of(qv_attribute(entry, "sym_name"));
}

static void compile_module(qv_plugin_job *job, MlirModule module) {
  const qv_compile_options *options = job->options;
  if (!qv_catalyst_import(module) || !qv_verify(module)) return;
  const char *name = choose_entry(module, options->entry);
  if (!name) return;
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

static void compile(qv_plugin_job *job) {
  qv_session session;
  qv_session_begin(job->source, job->sink, &session);
  qv_dialect_add_upstream(session.context);
  MlirModule module = qv_session_parse(&session, job->language);
  job->parsed_at = job->now();
  if (module.ptr) {
    compile_module(job, module);
    mlirModuleDestroy(module);
  }
  qv_session_end(&session);
}

const qv_plugin QV_PLUGIN_TABLE = {compile, qv_image_destroy};
