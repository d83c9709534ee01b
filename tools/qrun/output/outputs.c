#include "output/outputs.h"

#include "base/say.h"
#include "input/observable.h"
#include "output/destination.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A kind of output, as messages name it. */
typedef struct kind {
  const char *noun, *flag;
} kind;

static bool check_is_not_output(const char *input, const char *output, kind written,
                                qv_diagnostic_sink sink) {
  if (strcmp(input, "-") == 0) input = "/dev/stdin";
  if (strcmp(output, "-") == 0 || !qv_path_is_same_file(output, input)) return true;
  return QV_SAY_ERROR(sink, qv_spot_file(output),
                      "the %s would overwrite the input '%s'; give %s another name", written.noun,
                      input, written.flag);
}

static bool check_spares_inputs(const qv_command *command, const char *path, kind written,
                                qv_diagnostic_sink sink) {
  bool ok = true;
  for (size_t i = 0; ok && i < command->source_count; i++)
    if (command->sources[i].kind == QV_SOURCE_TABLE || command->sources[i].kind == QV_SOURCE_STATES)
      ok = check_is_not_output(command->sources[i].argument, path, written, sink);
  for (size_t i = 0; ok && i < command->argument_count; i++)
    ok = check_is_not_output(command->arguments[i], path, written, sink);
  for (size_t i = 0; ok && i < command->observable_count; i++) {
    char *file = qv_observable_path(command->observables[i].argument);
    ok = check_is_not_output(file, path, written, sink);
    free(file);
  }
  return ok && check_is_not_output(command->program, path, written, sink);
}

static qv_spot spot_of(const char *path) {
  return qv_spot_file(strcmp(path, "-") == 0 ? "<stdout>" : path);
}

/* mpirun gives each rank a terminal of its own, wherever the output goes from there. */
static bool prints_to_terminal(void) {
  return isatty(STDOUT_FILENO) && !getenv("OMPI_COMM_WORLD_SIZE");
}

static bool check_output(const qv_command *command, size_t index, qv_diagnostic_sink sink) {
  const char *path = command->outputs[index].path;
  if (command->outputs[index].format == QV_FORMAT_NPY && strcmp(path, "-") == 0 &&
      prints_to_terminal())
    return QV_SAY_ERROR(sink, QV_NOWHERE,
                        "a .npy array is not for a terminal; name a file with -o");
  for (size_t i = 0; i < index && strcmp(path, "/dev/null") != 0; i++)
    if (qv_path_is_same_place(command->outputs[i].path, path))
      return QV_SAY_ERROR(sink, spot_of(path),
                          "results %zu and %zu would go to the same file; give each -o its own, or "
                          "/dev/null",
                          i + 1, index + 1);
  return check_spares_inputs(command, path, (kind){"result", "-o"}, sink);
}

static bool check_side_file(const qv_command *command, const char *path, kind written,
                            qv_diagnostic_sink sink) {
  for (size_t i = 0; (i == 0 || i < command->output_count) && strcmp(path, "/dev/null") != 0; i++)
    if (qv_path_is_same_place(command->outputs[i].path, path))
      return QV_SAY_ERROR(sink, spot_of(path),
                          "the %s and a result would go to the same file; give %s its own",
                          written.noun, written.flag);
  return check_spares_inputs(command, path, written, sink);
}

bool qv_outputs_check(const qv_command *command, qv_diagnostic_sink sink) {
  for (size_t i = 0; i == 0 || i < command->output_count; i++)
    if (!check_output(command, i, sink)) return false;
  return !command->plot || check_side_file(command, command->plot, (kind){"plot", "--plot"}, sink);
}

bool qv_outputs_check_trace(const qv_command *command, qv_diagnostic_sink sink) {
  const char *path = command->trace;
  if (command->plot && strcmp(path, "/dev/null") != 0 && qv_path_is_same_place(command->plot, path))
    return QV_SAY_ERROR(sink, spot_of(path),
                        "the trace and the plot would go to the same file; give --trace its own");
  return check_side_file(command, path, (kind){"trace", "--trace"}, sink);
}

bool qv_outputs_check_checkpoint(const qv_command *command, const char *path,
                                 qv_diagnostic_sink sink) {
  if ((command->plot && qv_path_is_same_place(command->plot, path)) ||
      (command->trace && qv_path_is_same_place(command->trace, path)))
    return QV_SAY_ERROR(sink, spot_of(path),
                        "the checkpoint and the plot or trace would go to the same file; give "
                        "--resume= its own");
  return check_side_file(command, path, (kind){"checkpoint", "--resume="}, sink);
}
