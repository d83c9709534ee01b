#include "driver/driver.h"

#include "driver/module.h"
#include "passes/pipeline.h"

#include <malloc.h>
#include <stdlib.h>
#include <time.h>

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (1e-9 * (double)time.tv_nsec);
}

static qv_lowered *compile(const qv_source *source, qv_language language, qv_diagnostic_sink sink,
                           double *out_parsed_at) {
  qv_session session;
  qv_session_begin(source, sink, &session);
  MlirModule module = qv_session_parse(&session, language);
  *out_parsed_at = now();
  qv_lowered *lowered =
      module.ptr && qv_pipeline_run_on_tensors(module) ? qv_lower(module, NULL) : NULL;
  if (module.ptr) mlirModuleDestroy(module);
  qv_session_end(&session);
  return lowered;
}

qv_compiled *qv_driver_compile_file(const char *path, qv_diagnostic_sink sink) {
  double started_at = now();
  double parsed_at = 0;
  qv_source source;
  if (!qv_source_read(path, sink, &source)) return NULL;
  qv_language language = QV_LANGUAGE_QASM;
  qv_language_of_path(path, &language);
  qv_lowered *lowered = compile(&source, language, sink, &parsed_at);
  free(source.text);
  if (!lowered) return NULL;
  /* The IR was many small blocks, which the C library would keep while the states are mapped. */
  malloc_trim(0);

  qv_compiled *compiled = malloc(sizeof *compiled);
  if (!compiled) {
    qv_lowered_destroy(lowered);
    sink.report(sink.user, &(qv_diagnostic){.location.file = path, .message = "out of memory"});
    return NULL;
  }
  *compiled = (qv_compiled){.circuit = lowered,
                            .parse_seconds = parsed_at - started_at,
                            .compile_seconds = now() - parsed_at,
                            .compiles = 1};
  return compiled;
}

void qv_compiled_destroy(qv_compiled *compiled) {
  if (!compiled) return;
  qv_lowered_destroy(compiled->circuit);
  free(compiled);
}

qv_compiled *qv_driver_compile_file_with(const char *path, const qv_compile_options *options,
                                         qv_diagnostic_sink sink) {
  (void)options;
  return qv_driver_compile_file(path, sink);
}
