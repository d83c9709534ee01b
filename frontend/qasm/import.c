/* The way through the front end: text, statements, a flat circuit, MLIR. */
#include "import.h"

#include "classical/builtin.h"
#include "interpreter/machine.h"

#include <stdlib.h>

/* On the heap, where what is written between setjmp and longjmp stays defined. */
typedef struct attempt {
  qv_qasm_unit unit;
  qv_qasm_circuit circuit;
  qv_qasm_machine machine;
  MlirModule module;
  bool must_repeat;
} attempt;

static void start(attempt *run, const char *path, const char *text, size_t length) {
  qv_qasm_unit *unit = &run->unit;
  qv_qasm_source *source = qv_qasm_source_from_text(unit, path, text, length);
  unit->c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
  if (!unit->c_locale) qv_qasm_fail(unit, unit->statement, "out of memory");
  qv_qasm_keywords_install(unit);
  qv_qasm_builtins_install(unit);
  qv_qasm_run_source(&run->machine, source);
}

static void finish(attempt *run, MlirContext context) {
  run->unit.calls = NULL;
  if (run->machine.qubits.count == 0)
    qv_qasm_fail(&run->unit, (qv_qasm_place){0}, "the program has no qubits");
  qv_qasm_rejoin(&run->machine.paths, &run->machine.end);
  run->must_repeat = run->circuit.is_dropping;
  if (run->must_repeat) return;
  run->unit.mute_warnings = false;
  qv_qasm_collect_bits(&run->machine);
  run->module = qv_qasm_circuit_emit(&run->circuit, context);
}

static void run_guarded(attempt *run, MlirContext context, const char *path, const char *text,
                        size_t length) {
  switch (setjmp(run->unit.exit)) {
  case OUTCOME_RUNNING:
    start(run, path, text, length);
    break;
  case OUTCOME_ENDED:
    break;
  default:
    return;
  }
  finish(run, context);
}

static attempt *create_attempt(qv_diagnostic_sink sink, qv_qasm_options options, bool is_repeat) {
  attempt *run = calloc(1, sizeof *run);
  if (!run) return NULL;
  run->unit.sink = sink;
  run->unit.includes = options.includes;
  run->unit.steps_left = options.steps;
  run->unit.mute_warnings = is_repeat;
  run->circuit.unit = &run->unit;
  run->circuit.guard = qv_qasm_constant(1);
  run->circuit.keep_bytes = is_repeat ? SIZE_MAX : options.trusted_bytes;
  run->machine = (qv_qasm_machine){.unit = &run->unit,
                                   .circuit = &run->circuit,
                                   .memory = {.unit = &run->unit, .circuit = &run->circuit},
                                   .paths.memory = &run->machine.memory,
                                   .reads_files = options.reads_files};
  run->machine.end = qv_qasm_open_join(&run->machine.paths);
  return run;
}

static void destroy_attempt(attempt *run) {
  free(run->machine.memory.cells.items);
  free(run->machine.qubits.items);
  free(run->machine.returned.items);
  free(run->machine.paths.journal.items);
  qv_qasm_circuit_destroy(&run->circuit);
  qv_qasm_unit_destroy(&run->unit);
  free(run);
}

qv_qasm_options qv_qasm_default_options(void) {
  return (qv_qasm_options){.reads_files = true,
                           .steps = QV_QASM_MAX_STEPS,
                           .trusted_bytes = (size_t)32 << 20,
                           .trusted_per_byte = 8};
}

MlirModule qv_qasm_import_with(MlirContext context, const char *path, const char *text,
                               size_t length, qv_diagnostic_sink sink, qv_qasm_options options) {
  if (!path) path = "<text>";
  options.trusted_bytes += options.trusted_per_byte * length;
  for (bool is_repeat = false;; is_repeat = true) {
    if (options.readings) ++*options.readings;
    attempt *run = create_attempt(sink, options, is_repeat);
    if (!run) {
      if (sink.report)
        sink.report(sink.user, &(qv_diagnostic){.severity = QV_SEVERITY_ERROR,
                                                .location = {path, 0, 0},
                                                .message = "out of memory"});
      return (MlirModule){NULL};
    }
    run_guarded(run, context, path, text, length);
    MlirModule module = run->module;
    bool must_repeat = run->must_repeat;
    if (module.ptr) qv_qasm_note_includes(&run->unit);
    destroy_attempt(run);
    if (!must_repeat) return module;
  }
}

MlirModule qv_qasm_import(MlirContext context, const char *path, const char *text, size_t length,
                          qv_diagnostic_sink sink) {
  return qv_qasm_import_with(context, path, text, length, sink, qv_qasm_default_options());
}

MlirModule qv_qasm_import_noting(MlirContext context, const char *path, const char *text,
                                 size_t length, qv_diagnostic_sink sink, qv_includes includes) {
  qv_qasm_options options = qv_qasm_default_options();
  options.includes = includes;
  return qv_qasm_import_with(context, path, text, length, sink, options);
}
