/* OpenQASM for a table is compiled here, and all else by the plugin. */
#include "driver/driver.h"

#include "call/frame.h"
#include "passes/pipeline.h"
#include "passes/verify.h"
#include "plugin/plugin.h"

#include <malloc.h>
#include <stdlib.h>

/* Ends the module and its session. The module is null after an error. */
static void lower_circuit(qv_plugin_job *job, qv_session *session, MlirModule module) {
  job->parsed_at = qv_now();
  if (module.ptr && qv_pipeline_run_on_tensors(module)) job->circuit = qv_lower(module, NULL);
  if (module.ptr) mlirModuleDestroy(module);
  qv_session_end(session);
}

static void compile_circuit(qv_plugin_job *job) {
  qv_session session;
  qv_session_begin(job->source, job->sink, &session);
  lower_circuit(job, &session, qv_session_parse(&session, QV_LANGUAGE_QASM));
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

static qv_compiled *collect(const qv_plugin_job *job, qv_function *function, double started_at) {
  if (!job->circuit && !function) return NULL;
  qv_compiled *compiled = malloc(sizeof *compiled);
  if (!compiled) {
    qv_lowered_destroy(job->circuit);
    qv_function_destroy(function);
    report_no_memory(job->source->name, job->sink);
    return NULL;
  }
  *compiled = (qv_compiled){.circuit = job->circuit,
                            .function = function,
                            .parse_seconds = job->parsed_at - started_at,
                            .compile_seconds = qv_now() - job->parsed_at,
                            .compiles = 1};
  return compiled;
}

qv_compiled *qv_driver_compile_source(const qv_source *source, qv_language language,
                                      const qv_compile_options *options, qv_diagnostic_sink sink) {
  static const qv_compile_options defaults = {0};
  double started_at = qv_now();
  qv_plugin_job job = {.source = source,
                       .language = language,
                       .options = options ? options : &defaults,
                       .sink = sink,
                       .now = qv_now};
  qv_function *function = compile(&job);
  return collect(&job, function, started_at);
}

qv_compiled *qv_driver_compile_built(const char *name, qv_circuit_author author, void *user,
                                     qv_diagnostic_sink sink) {
  double started_at = qv_now();
  qv_source source = {.name = name, .text = ""};
  qv_plugin_job job = {.source = &source, .sink = sink};
  qv_session session;
  qv_session_begin(&source, sink, &session);
  qv_circuit_builder *builder =
      qv_circuit_builder_create(session.context, (qv_location){.file = name});
  MlirModule module = author(user, builder) ? qv_circuit_builder_finish(builder) : (MlirModule){0};
  qv_circuit_builder_destroy(builder);
  if (module.ptr && !qv_verify(module)) {
    mlirModuleDestroy(module);
    module.ptr = NULL;
  }
  lower_circuit(&job, &session, module);
  return collect(&job, NULL, started_at);
}

qv_compiled *qv_driver_compile_file_with(const char *path, const qv_compile_options *options,
                                         qv_diagnostic_sink sink) {
  double started_at = qv_now();
  qv_source source;
  if (!qv_source_read(path, sink, &source)) return NULL;
  double read_seconds = qv_now() - started_at;
  qv_language language = QV_LANGUAGE_QASM;
  qv_language_of_path(path, &language);
  qv_compiled *compiled = qv_driver_compile_source(&source, language, options, sink);
  free(source.text);
  if (!compiled) return NULL;
  /* The IR was many small blocks, which the C library would keep while the states are mapped. */
  malloc_trim(0);
  compiled->parse_seconds += read_seconds;
  compiled->compile_seconds = qv_now() - started_at - compiled->parse_seconds;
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
