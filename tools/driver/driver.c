/* OpenQASM for a table is compiled here, and all else by the plugin. */
#include "driver/driver.h"

#include "call/frame.h"
#include "passes/pipeline.h"
#include "plugin/plugin.h"

#include <malloc.h>
#include <stdlib.h>

static void compile_circuit(qv_plugin_job *job) {
  qv_session session;
  qv_session_begin(job->source, job->sink, &session);
  MlirModule module = qv_session_parse(&session, QV_LANGUAGE_QASM);
  job->parsed_at = qv_now();
  if (module.ptr && qv_pipeline_run_on_tensors(module)) job->circuit = qv_lower(module, NULL);
  if (module.ptr) mlirModuleDestroy(module);
  qv_session_end(&session);
}

static void report_no_memory(const char *path, qv_diagnostic_sink sink) {
  sink.report(sink.user, &(qv_diagnostic){.location.file = path, .message = "out of memory"});
}

/* Returns the function, if that is what the job yields. */
static qv_function *compile(qv_plugin_job *job) {
  const qv_compile_options *options = job->options;
  if (job->language == QV_LANGUAGE_QASM && !options->entry && !options->wants_function &&
      !options->passes) {
    compile_circuit(job);
    return NULL;
  }
  const qv_plugin *plugin = qv_plugin_load(job->source->name, job->sink);
  if (!plugin) return NULL;
  plugin->compile(job);
  if (!job->image) return NULL;
  qv_function *function = qv_function_create(job->image, plugin->destroy_image);
  if (!function) report_no_memory(job->source->name, job->sink);
  return function;
}

qv_compiled *qv_driver_compile_file_with(const char *path, const qv_compile_options *options,
                                         qv_diagnostic_sink sink) {
  static const qv_compile_options defaults = {0};
  double started_at = qv_now();
  qv_source source;
  if (!qv_source_read(path, sink, &source)) return NULL;
  qv_plugin_job job = {.source = &source,
                       .language = QV_LANGUAGE_QASM,
                       .options = options ? options : &defaults,
                       .sink = sink,
                       .now = qv_now};
  qv_language_of_path(path, &job.language);
  qv_function *function = compile(&job);
  free(source.text);
  if (!job.circuit && !function) return NULL;
  /* The IR was many small blocks, which the C library would keep while the states are mapped. */
  malloc_trim(0);

  qv_compiled *compiled = malloc(sizeof *compiled);
  if (!compiled) {
    qv_lowered_destroy(job.circuit);
    qv_function_destroy(function);
    report_no_memory(path, sink);
    return NULL;
  }
  *compiled = (qv_compiled){.circuit = job.circuit,
                            .function = function,
                            .parse_seconds = job.parsed_at - started_at,
                            .compile_seconds = qv_now() - job.parsed_at,
                            .compiles = 1};
  return compiled;
}

qv_compiled *qv_driver_compile_file(const char *path, qv_diagnostic_sink sink) {
  return qv_driver_compile_file_with(path, NULL, sink);
}

void qv_compiled_destroy(qv_compiled *compiled) {
  if (!compiled) return;
  qv_lowered_destroy(compiled->circuit);
  qv_function_destroy(compiled->function);
  free(compiled);
}
