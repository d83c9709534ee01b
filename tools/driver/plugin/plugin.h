/* The compiler of MLIR input is a plugin, so that an OpenQASM run loads neither all of MLIR nor
 * LLVM. Only plain data crosses over. */
#ifndef QV_DRIVER_PLUGIN_PLUGIN_H
#define QV_DRIVER_PLUGIN_PLUGIN_H

#include "compiled/image.h"
#include "driver/driver.h"
#include "driver/module.h"
#include "plugin/place.h"

/* The name holds the version of this table and of all that it passes. */
#define QV_PLUGIN_TABLE qv_plugin_3
#define QV_PLUGIN_TABLE_NAME "qv_plugin_3"

typedef struct qv_plugin_job {
  const qv_source *source;
  qv_language language;
  const qv_compile_options *options;
  qv_diagnostic_sink sink;
  double (*now)(void);
  /* NULL without a cache. With one, the module is outlined before the pipeline, and `recall` is
   * called, which is true if it has finished the job. */
  struct qv_outline *outline;
  bool (*recall)(struct qv_plugin_job *job);
  struct qv_lookup *lookup;
  /* What the job yields: one of the two, or neither after an error. */
  qv_lowered *circuit;
  qv_image *image;
  double parsed_at;
} qv_plugin_job;

static inline bool qv_job_needs_plugin(const qv_plugin_job *job) {
  const qv_compile_options *options = job->options;
  return job->language != QV_LANGUAGE_QASM || options->entry || options->wants_function ||
         options->passes;
}

typedef struct qv_plugin {
  void (*compile)(qv_plugin_job *job);
  void (*destroy_image)(qv_image *image);
  qv_machine *(*load_machine)(const qv_object *object, qv_machine_code *out_code);
  void (*destroy_machine)(qv_machine *machine);
} qv_plugin;

extern __attribute__((visibility("default"))) const qv_plugin QV_PLUGIN_TABLE;

/* Only inside the plugin. Returns the entry's name, or NULL after an error. It is made public,
 * since a pass may remove or change a private function. */
const char *qv_plugin_choose_entry(MlirModule module, const char *wanted);

enum { QV_PLUGIN_PATH_SIZE = PATH_MAX + 256 };

/* Where the plugin is, or else should be. */
void qv_plugin_find(char out_path[QV_PLUGIN_PATH_SIZE]);

/* Why a file from the plugin's folder must not be loaded or started, or NULL. */
const char *qv_plugin_objection(const char *path);

/* What the plugin exports under `name`, or NULL, and then qv_plugin_error() says why. */
void *qv_plugin_symbol(const char *name);

/* It stays loaded. NULL after an error about `file`, which has then gone to `sink`. */
const qv_plugin *qv_plugin_load(const char *file, qv_diagnostic_sink sink);

#endif
