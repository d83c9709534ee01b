/* OpenQASM for a table is compiled here, and all else by the plugin. */
#include "driver/driver.h"

#include "cache/entry.h"
#include "cache/lookup.h"
#include "call/frame.h"
#include "passes/pipeline.h"
#include "passes/verify.h"
#include "plugin/plugin.h"
#include "workshop.h"

#include <malloc.h>
#include <stdlib.h>

/* Ends the module and its workshop. The module is null after an error. */
static void lower_circuit(qv_plugin_job *job, qv_workshop *workshop, MlirModule module) {
  job->parsed_at = qv_now();
  if (module.ptr && job->outline) qv_outline_built(module, job->outline);
  if (module.ptr && !(job->outline && job->recall(job)) && qv_pipeline_run_on_tensors(module))
    job->circuit = qv_lower(module, NULL);
  if (module.ptr) mlirModuleDestroy(module);
  qv_workshop_close(workshop);
}

static void compile_circuit(qv_plugin_job *job) {
  qv_workshop workshop;
  qv_workshop_open(job->source, job->sink, &workshop);
  workshop.session.includes = job->options->includes;
  lower_circuit(job, &workshop, qv_session_parse(&workshop.session, QV_LANGUAGE_QASM));
}

static void report_no_memory(const char *path, qv_diagnostic_sink sink) {
  sink.report(sink.user, &(qv_diagnostic){.location.file = path, .message = "out of memory"});
}

static void destroy_parts(const qv_compiled *compiled) {
  (compiled->cache_hits ? qv_entry_destroy_circuit : qv_lowered_destroy)(compiled->circuit);
  qv_function_destroy(compiled->function);
}

static void compile(qv_plugin_job *job, const qv_plugin **out_plugin) {
  if (!qv_job_needs_plugin(job)) {
    compile_circuit(job);
    return;
  }
  *out_plugin = qv_plugin_load(job->source->name, job->sink);
  if (*out_plugin) (*out_plugin)->compile(job);
}

/* `plugin` is NULL unless it has run. */
static qv_compiled *collect(qv_plugin_job *job, qv_lookup *lookup, const qv_plugin *plugin,
                            double started_at) {
  bool is_hit = qv_lookup_end(lookup, job);
  if (!job->circuit && !job->image) return NULL;
  qv_compiled made = {.circuit = job->circuit, .compiles = !is_hit, .cache_hits = is_hit};
  if (job->image)
    made.function = qv_function_create(job->image, plugin && !is_hit ? plugin->destroy_image
                                                                     : qv_entry_destroy_image);
  made.parse_seconds = job->parsed_at - started_at;
  made.compile_seconds = qv_now() - job->parsed_at;
  qv_compiled *compiled = made.circuit || made.function ? malloc(sizeof *compiled) : NULL;
  if (compiled) {
    *compiled = made;
    return compiled;
  }
  destroy_parts(&made);
  report_no_memory(job->source->name, job->sink);
  return NULL;
}

static qv_plugin_job start_job(const qv_source *source, qv_language language,
                               const qv_compile_options *options, qv_diagnostic_sink sink) {
  static const qv_compile_options defaults = {0};
  return (qv_plugin_job){.source = source,
                         .language = language,
                         .options = options ? options : &defaults,
                         .sink = sink,
                         .now = qv_now,
                         .parsed_at = qv_now()};
}

qv_compiled *qv_driver_compile_source(const qv_source *source, qv_language language,
                                      const qv_compile_options *options, qv_diagnostic_sink sink) {
  qv_plugin_job job = start_job(source, language, options, sink);
  double started_at = job.parsed_at;
  qv_lookup lookup;
  const qv_plugin *plugin = NULL;
  if (!qv_lookup_begin(&job, NULL, &lookup)) compile(&job, &plugin);
  return collect(&job, &lookup, plugin, started_at);
}

static void build_circuit(qv_plugin_job *job, qv_circuit_author author, void *user) {
  qv_workshop workshop;
  qv_workshop_open(job->source, job->sink, &workshop);
  qv_circuit_builder *builder =
      qv_circuit_builder_create(workshop.session.context, (qv_location){.file = job->source->name});
  MlirModule module = author(user, builder) ? qv_circuit_builder_finish(builder) : (MlirModule){0};
  qv_circuit_builder_destroy(builder);
  if (module.ptr && !qv_verify(module)) {
    mlirModuleDestroy(module);
    module.ptr = NULL;
  }
  lower_circuit(job, &workshop, module);
}

qv_compiled *qv_driver_compile_built_with(const char *name, qv_circuit_author author, void *user,
                                          qv_record record, const qv_compile_options *options,
                                          qv_diagnostic_sink sink) {
  qv_source source = {.name = name, .text = ""};
  qv_plugin_job job = start_job(&source, QV_LANGUAGE_QASM, options, sink);
  double started_at = job.parsed_at;
  qv_lookup lookup;
  if (!qv_lookup_begin(&job, &record, &lookup)) build_circuit(&job, author, user);
  return collect(&job, &lookup, NULL, started_at);
}

qv_compiled *qv_driver_compile_built(const char *name, qv_circuit_author author, void *user,
                                     qv_diagnostic_sink sink) {
  return qv_driver_compile_built_with(name, author, user, (qv_record){0}, NULL, sink);
}

qv_compiled *qv_driver_compile_file_with(const char *path, const qv_compile_options *options,
                                         qv_diagnostic_sink sink) {
  double started_at = qv_now();
  qv_source source;
  if (!qv_source_read(path, sink, &source)) return NULL;
  if (options && options->includes.note)
    options->includes.note(options->includes.user, source.name,
                           (qv_included_file){source.name, source.text, source.length});
  double read_seconds = qv_now() - started_at;
  qv_language language = QV_LANGUAGE_QASM;
  qv_language_of_path(path, &language);
  qv_compiled *compiled = qv_driver_compile_source(&source, language, options, sink);
  free(source.text);
  if (!compiled) return NULL;
  /* The plugin's IR was many small blocks, which the C library would keep beside the states. */
  if (language == QV_LANGUAGE_MLIR) malloc_trim(0);
  compiled->parse_seconds += read_seconds;
  compiled->compile_seconds = qv_now() - started_at - compiled->parse_seconds;
  return compiled;
}

qv_compiled *qv_driver_compile_file(const char *path, qv_diagnostic_sink sink) {
  return qv_driver_compile_file_with(path, NULL, sink);
}

void qv_compiled_destroy(qv_compiled *compiled) {
  if (!compiled) return;
  destroy_parts(compiled);
  free(compiled);
}
