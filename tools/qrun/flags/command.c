#include "flags/command.h"

#include "base/descriptor.h"
#include "base/heap.h"
#include "base/prose.h"
#include "base/say.h"
#include "base/spelling.h"
#include "flags/combinations.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

enum {
  OPERAND = 1,
  FLAG_HELP = 'h',
  FLAG_OUTPUT = 'o',
  FLAG_PARAMS = 256, /* from here to FLAG_PLOT, only a circuit takes them */
  FLAG_SET,
  FLAG_SWEEP,
  FLAG_INITIAL_STATE,
  FLAG_INITIAL_QUBITS,
  FLAG_NORMALIZE,
  FLAG_EACH_STATE,
  FLAG_QUBITS,
  FLAG_OUTCOME,
  FLAG_BIT_ORDER,
  FLAG_EXPVAL,
  FLAG_VARIANCE,
  FLAG_GRAD,
  FLAG_SHOTS,
  FLAG_STATE,
  FLAG_AMPLITUDE,
  FLAG_EXPLAIN,
  FLAG_COMPRESS,
  FLAG_SEARCH_TIME,
  FLAG_PART,
  FLAG_RESUME,
  FLAG_NO_CHECKPOINT,
  FLAG_PLOT,
  FLAG_SEED,
  FLAG_ARG,
  FLAG_ENTRY,
  FLAG_PASSES,
  FLAG_NO_CACHE,
  FLAG_CACHE_INFO,
  FLAG_CACHE_CLEAR,
  FLAG_DESCRIBE,
  FLAG_FORMAT,
  FLAG_DEVICE,
  FLAG_PRECISION,
  FLAG_THREADS,
  FLAG_JIT,
  FLAG_MEMORY_LIMIT,
  FLAG_METHOD,
  FLAG_PROFILE,
  FLAG_TRACE,
  FLAG_SYNC,
  FLAG_VERSION,
};

static const struct option flags[] = {
    {"params", required_argument, NULL, FLAG_PARAMS},
    {"set", required_argument, NULL, FLAG_SET},
    {"sweep", required_argument, NULL, FLAG_SWEEP},
    {"arg", required_argument, NULL, FLAG_ARG},
    {"entry", required_argument, NULL, FLAG_ENTRY},
    {"passes", required_argument, NULL, FLAG_PASSES},
    {"no-cache", no_argument, NULL, FLAG_NO_CACHE},
    {"cache-info", no_argument, NULL, FLAG_CACHE_INFO},
    {"cache-clear", no_argument, NULL, FLAG_CACHE_CLEAR},
    {"describe", no_argument, NULL, FLAG_DESCRIBE},
    {"qubits", required_argument, NULL, FLAG_QUBITS},
    {"outcome", required_argument, NULL, FLAG_OUTCOME},
    {"bit-order", required_argument, NULL, FLAG_BIT_ORDER},
    {"output", required_argument, NULL, FLAG_OUTPUT},
    {"format", required_argument, NULL, FLAG_FORMAT},
    {"device", required_argument, NULL, FLAG_DEVICE},
    {"precision", required_argument, NULL, FLAG_PRECISION},
    {"threads", required_argument, NULL, FLAG_THREADS},
    {"jit", required_argument, NULL, FLAG_JIT},
    {"memory-limit", required_argument, NULL, FLAG_MEMORY_LIMIT},
    {"method", required_argument, NULL, FLAG_METHOD},
    {"profile", optional_argument, NULL, FLAG_PROFILE},
    {"trace", required_argument, NULL, FLAG_TRACE},
    {"sync", no_argument, NULL, FLAG_SYNC},
    {"help", no_argument, NULL, FLAG_HELP},
    {"version", no_argument, NULL, FLAG_VERSION},
    {"expval", required_argument, NULL, FLAG_EXPVAL},
    {"variance", required_argument, NULL, FLAG_VARIANCE},
    {"grad", optional_argument, NULL, FLAG_GRAD},
    {"shots", required_argument, NULL, FLAG_SHOTS},
    {"seed", required_argument, NULL, FLAG_SEED},
    {"state", no_argument, NULL, FLAG_STATE},
    {"initial-state", required_argument, NULL, FLAG_INITIAL_STATE},
    {"initial-qubits", required_argument, NULL, FLAG_INITIAL_QUBITS},
    {"normalize", no_argument, NULL, FLAG_NORMALIZE},
    {"normalise", no_argument, NULL, FLAG_NORMALIZE},
    {"each-state", no_argument, NULL, FLAG_EACH_STATE},
    {"resume", optional_argument, NULL, FLAG_RESUME},
    {"no-checkpoint", no_argument, NULL, FLAG_NO_CHECKPOINT},
    {"plot", required_argument, NULL, FLAG_PLOT},
    {"amplitude", required_argument, NULL, FLAG_AMPLITUDE},
    {"explain", no_argument, NULL, FLAG_EXPLAIN},
    {"compress", required_argument, NULL, FLAG_COMPRESS},
    {"search-time", required_argument, NULL, FLAG_SEARCH_TIME},
    {"part", required_argument, NULL, FLAG_PART},
    {0},
};

static const char *flag_name(int id) {
  for (const struct option *flag = flags; flag->name; flag++)
    if (flag->val == id) return flag->name;
  return NULL;
}

static bool is(const char *word, const char *choice) { return strcasecmp(word, choice) == 0; }

static qv_format format_named(const char *name) {
  if (is(name, "npy")) return QV_FORMAT_NPY;
  if (is(name, "csv")) return QV_FORMAT_CSV;
  return is(name, "json") ? QV_FORMAT_JSON : QV_FORMAT_BARS;
}

static qv_profile_style profile_style_named(const char *name) {
  if (is(name, "text")) return QV_PROFILE_TEXT;
  return is(name, "json") ? QV_PROFILE_JSON : QV_PROFILE_NONE;
}

static const char *add_outcome(qv_command *command, const char *value) {
  char **added = &command->outcomes[command->outcome_count++];
  const char *fault = qv_flag_parse_outcome(value, added);
  for (char **earlier = command->outcomes; !fault && earlier < added; earlier++)
    if (strcmp(*earlier, *added) == 0) fault = "this outcome is listed twice";
  return fault;
}

static const char *apply_choice(qv_command *command, int id, const char *value) {
  switch (id) {
  case FLAG_BIT_ORDER:
    command->bit_order = is(value, "msb") ? QV_BIT_ORDER_MSB : QV_BIT_ORDER_LSB;
    return is(value, "lsb") || is(value, "msb") ? NULL : "expected lsb or msb";
  case FLAG_PRECISION:
    command->precision = is(value, "f32") ? QV_PRECISION_F32 : QV_PRECISION_F64;
    return is(value, "f64") || is(value, "f32") ? NULL : "expected f64 or f32";
  case FLAG_JIT:
    command->context.jit = is(value, "on") ? QV_JIT_ON : QV_JIT_OFF;
    if (is(value, "auto")) command->context.jit = QV_JIT_AUTO;
    return is(value, "auto") || is(value, "on") || is(value, "off") ? NULL
                                                                    : "expected auto, on or off";
  case FLAG_PROFILE:
    command->profile = profile_style_named(value);
    return command->profile == QV_PROFILE_NONE ? "expected text or json" : NULL;
  case FLAG_FORMAT:
    command->format = format_named(value);
    return command->format == QV_FORMAT_BARS ? "expected npy, csv or json" : NULL;
  default:
    return qv_flag_parse_method(value, &command->method);
  }
}

static const char *add_observable(qv_command *command, const char *value, bool is_variance) {
  command->observables[command->observable_count++] = (qv_observable_flag){value, is_variance};
  /* One that was forgotten has let the flag take the next flag for its value. */
  bool is_flag = strncmp(value, "--", 2) == 0 || strcmp(value, "-o") == 0;
  return *value && !is_flag ? NULL : "expected an observable, such as 'Z0 Z1', or its file";
}

static const char *add_initial_state(qv_command *command, const char *value) {
  if (command->initial_state) return "put all the states in one file, a row for each";
  command->initial_state = value;
  command->sources[command->source_count++] =
      (qv_source_flag){.kind = QV_SOURCE_STATES, .argument = value};
  return *value ? NULL : "expected the name of a file";
}

bool qv_output_is_stream(const char *path) {
  struct stat status;
  return strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0 ||
         (stat(path, &status) == 0 && !S_ISREG(status.st_mode));
}

static const char *set_plot(qv_command *command, const char *value) {
  if (command->plot) return "a run has one plot";
  command->plot = value;
  const char *suffix = strrchr(value, '.');
  return (suffix && is(suffix, ".svg")) || qv_output_is_stream(value) ? NULL
                                                                      : "the name must end in .svg";
}

/* False if the flag has a value. */
static bool apply_switch(qv_command *command, int id) {
  switch (id) {
  case FLAG_DESCRIBE:
    command->action = QV_ACTION_DESCRIBE;
    return true;
  case FLAG_NO_CACHE:
    return command->skips_cache = true;
  case FLAG_NO_CHECKPOINT:
    return command->skips_checkpoint = true;
  case FLAG_SYNC:
    return command->context.synchronous = true;
  case FLAG_STATE:
    return command->wants_state = true;
  case FLAG_EXPLAIN:
    return command->explains = true;
  case FLAG_NORMALIZE:
    return command->normalizes = true;
  case FLAG_EACH_STATE:
    return command->crosses_states = true;
  default:
    return false;
  }
}

/* Returns what is wrong with the value, or NULL. */
static const char *apply_value(qv_command *command, int id, const char *value) {
  switch (id) {
  case FLAG_PARAMS:
    command->sources[command->source_count++] = (qv_source_flag){.argument = value};
    return *value ? NULL : "expected the name of a file";
  case FLAG_SET:
    return qv_flag_parse_set(value, &command->sources[command->source_count++]);
  case FLAG_SWEEP:
    return qv_flag_parse_sweep(value, &command->sources[command->source_count++]);
  case FLAG_QUBITS:
    if (command->qubits) return "list all the qubits in one --qubits";
    return qv_flag_parse_qubits(value, &command->qubits, &command->qubit_count);
  case FLAG_OUTCOME:
    return add_outcome(command, value);
  case FLAG_AMPLITUDE:
    return qv_flag_parse_amplitude(value, &command->amplitudes[command->amplitude_count++]);
  case FLAG_COMPRESS:
    return qv_flag_parse_bound(value, &command->compression);
  case FLAG_SEARCH_TIME:
    return qv_flag_parse_seconds(value, &command->search_seconds);
  case FLAG_PART:
    return qv_flag_parse_part(value, &command->part, &command->part_count);
  case FLAG_INITIAL_STATE:
    return add_initial_state(command, value);
  case FLAG_INITIAL_QUBITS:
    if (command->initial_qubits) return "list all the qubits in one --initial-qubits";
    return qv_flag_parse_qubits(value, &command->initial_qubits, &command->initial_qubit_count);
  case FLAG_EXPVAL:
  case FLAG_VARIANCE:
    return add_observable(command, value, id == FLAG_VARIANCE);
  case FLAG_GRAD:
    if (command->wants_gradient) return "list all the inputs in one --grad, as in --grad=a,b";
    command->wants_gradient = true;
    command->gradient_names = optarg;
    return !optarg || *optarg ? NULL : "expected names of inputs, or no '=' for all of them";
  case FLAG_SHOTS:
    return qv_flag_parse_shots(value, &command->shots);
  case FLAG_SEED:
    command->has_seed = true;
    return qv_flag_parse_seed(value, &command->seed);
  case FLAG_RESUME:
    command->resumes = true;
    command->checkpoint = optarg;
    return !optarg || (*optarg && strcmp(optarg, "-") != 0)
               ? NULL
               : "expected the name of a file, or no '=' for one beside the result";
  case FLAG_PLOT:
    return set_plot(command, value);
  case FLAG_OUTPUT:
    command->outputs[command->output_count++].path = value;
    return *value ? NULL : "expected the name of a file";
  case FLAG_ARG:
    command->arguments[command->argument_count++] = value;
    return *value ? NULL : "expected a .npy file or a number";
  case FLAG_ENTRY:
    if (command->entry) return "a run has one entry";
    command->entry = value + (*value == '@');
    return *command->entry ? NULL : "expected the name of a function";
  case FLAG_PASSES:
    if (command->passes) return "list all the passes in one --passes";
    command->passes = value;
    return NULL;
  case FLAG_TRACE:
    if (command->trace) return "a run has one trace";
    command->trace = value;
    return *value ? NULL : "expected the name of a file";
  case FLAG_DEVICE:
    return qv_flag_parse_device(value, &command->context.device, &command->context.gpus);
  case FLAG_THREADS:
    return qv_flag_parse_threads(value, &command->context.threads);
  case FLAG_MEMORY_LIMIT:
    return qv_flag_parse_size(value, &command->context.memory_limit);
  default:
    return apply_choice(command, id, value);
  }
}

static bool fail_on_unknown_flag(const char *word, qv_diagnostic_sink sink) {
  if (flag_name(optopt))
    return QV_SAY_ERROR(sink, QV_NOWHERE, "--%s takes no value", flag_name(optopt));
  char *typed = qv_heap_text(word, strcspn(word, "="));
  qv_spelling spelling = {.typed = typed + strspn(typed, "-")};
  for (const struct option *flag = flags; flag->name; flag++)
    qv_spelling_offer(&spelling, flag->name);
  qv_say(sink, QV_SEVERITY_ERROR, QV_NOWHERE, "unknown flag '%s'%s%s%s", qv_phrase_text(typed).text,
         spelling.best ? "; did you mean '--" : "", spelling.best ? spelling.best : "",
         spelling.best ? "'?" : "");
  free(typed);
  return false;
}

/* getopt takes any unique start of a name, which a later release could make ambiguous. */
static bool check_spelt_out(int id, const char *word, qv_diagnostic_sink sink) {
  if (!flag_name(id) || strncmp(word, "--", 2) != 0) return true;
  size_t length = strcspn(word + 2, "=");
  for (const struct option *flag = flags; flag->name; flag++)
    if (strlen(flag->name) == length && strncmp(flag->name, word + 2, length) == 0) return true;
  return QV_SAY_ERROR(sink, QV_NOWHERE, "unknown flag '%.*s'; did you mean '--%s'?",
                      (int)length + 2, word, flag_name(id));
}

static bool is_mlir(const char *path) {
  const char *suffix = strrchr(path, '.');
  return suffix && strcmp(suffix, ".mlir") == 0;
}

static bool is_for_circuits(const qv_command *command, int id) {
  return (id >= FLAG_PARAMS && id <= FLAG_PLOT) ||
         (id == FLAG_METHOD && command->method == QV_METHOD_TENSOR) ||
         (id == FLAG_PRECISION && command->precision != QV_PRECISION_F64);
}

static bool take_operand(qv_command *command, const char *word, qv_diagnostic_sink sink) {
  if (!command->program) {
    command->program = word;
    return true;
  }
  if (command->profile && profile_style_named(word) != QV_PROFILE_NONE)
    return QV_SAY_ERROR(sink, QV_NOWHERE, "write --profile=%s, with the '='", word);
  if (command->resumes && strstr(word, ".checkpoint"))
    return QV_SAY_ERROR(sink, QV_NOWHERE, "write --resume=%s, with the '='",
                        qv_phrase_text(word).text);
  if (command->wants_gradient && !command->gradient_names && !strpbrk(word, ".=/"))
    return QV_SAY_ERROR(sink, QV_NOWHERE,
                        "unexpected '%s': write --grad=NAMES with the '=', and an observable in "
                        "quotes",
                        qv_phrase_text(word).text);
  if (command->observable_count && strchr("XYZ+", *word) && !strchr(word, '='))
    return QV_SAY_ERROR(sink, QV_NOWHERE,
                        "unexpected '%s': each observable follows its own --expval, in quotes, as "
                        "in --expval 'Z0 Z1'",
                        qv_phrase_text(word).text);
  if (command->argument_count || is_mlir(command->program))
    return QV_SAY_ERROR(sink, QV_NOWHERE,
                        "unexpected '%s': qrun takes one program; each argument follows its own "
                        "--arg, and each result's file its own -o",
                        qv_phrase_text(word).text);
  return QV_SAY_ERROR(sink, QV_NOWHERE,
                      "unexpected '%s': qrun takes one circuit; a table follows --params, and "
                      "NAME=VALUE follows --set",
                      qv_phrase_text(word).text);
}

/* `word` is the argument that the flag stands in. */
static bool take_flag(qv_command *command, int id, const char *word, qv_diagnostic_sink sink) {
  if (id == '?') return fail_on_unknown_flag(word, sink);
  if (id == ':') return QV_SAY_ERROR(sink, QV_NOWHERE, "%s needs a value", word);
  if (id == OPERAND) return take_operand(command, word, sink);
  const char *value = optarg ? optarg : "";
  if (!optarg && id == FLAG_PROFILE) value = "text";
  const char *fault = apply_switch(command, id) ? NULL : apply_value(command, id, value);
  if (!command->circuit_flag && is_for_circuits(command, id)) command->circuit_flag = flag_name(id);
  return !fault || QV_SAY_ERROR(sink, QV_NOWHERE, "--%s '%s': %s", flag_name(id),
                                qv_phrase_text(value).text, fault);
}

static bool choose_format(qv_output_flag *output, qv_format given, qv_diagnostic_sink sink) {
  const char *path = output->path, *suffix = strrchr(path, '.');
  output->format = given == QV_FORMAT_BARS && suffix ? format_named(suffix + 1) : given;
  if (output->format != QV_FORMAT_BARS) return true;
  if (!qv_output_is_stream(path))
    return QV_SAY_ERROR(
        sink, QV_NOWHERE,
        "-o '%s': the name must end in .npy, .csv or .json, unless --format is given", path);
  /* Whoever discards the result is timing the run, and not the formatting. */
  output->format = strcmp(path, "/dev/null") == 0 ? QV_FORMAT_NPY : QV_FORMAT_CSV;
  return true;
}

bool qv_command_suits(const qv_command *command, bool is_function, qv_diagnostic_sink sink) {
  if (is_function && command->circuit_flag)
    return QV_SAY_ERROR(sink, QV_NOWHERE,
                        "--%s does not apply to a function, which takes its arrays by --arg and "
                        "decides its own results",
                        command->circuit_flag);
  if (!is_function && command->has_seed && !command->shots)
    return QV_SAY_ERROR(sink, QV_NOWHERE,
                        "--seed is for shots, and this run is exact; add --shots N or drop --seed");
  if (!is_function && command->output_count > 1)
    return QV_SAY_ERROR(sink, QV_NOWHERE,
                        "--output '%s': a circuit has one result, so -o may be given only once",
                        qv_phrase_text(command->outputs[1].path).text);
  return true;
}

static bool check_whole(qv_command *command, qv_diagnostic_sink sink) {
  if (!command->program)
    return QV_SAY_ERROR(sink, QV_NOWHERE,
                        "no circuit; the usage is qrun CIRCUIT.qasm [FLAG]... or qrun PROGRAM.mlir "
                        "[FLAG]...");
  bool is_function = command->argument_count > 0;
  if ((is_function || !is_mlir(command->program)) && !qv_command_suits(command, is_function, sink))
    return false;
  if (!qv_command_check_combinations(command, sink)) return false;
  size_t stdin_readers = qv_input_file_is_stdin(command->program);
  for (size_t i = 0; i < command->source_count; i++)
    stdin_readers += qv_input_file_is_stdin(command->sources[i].argument);
  for (size_t i = 0; i < command->observable_count; i++)
    stdin_readers += qv_input_file_is_stdin(command->observables[i].argument);
  for (size_t i = 0; i < command->argument_count; i++)
    stdin_readers += qv_input_file_is_stdin(command->arguments[i]);
  if (stdin_readers > 1)
    return QV_SAY_ERROR(sink, QV_NOWHERE, "only one file can come from standard input");
  if (command->action == QV_ACTION_DESCRIBE && command->output_count)
    return QV_SAY_ERROR(sink, QV_NOWHERE, "--describe prints to standard output, and takes no -o");
  if (!command->output_count) command->outputs[0] = (qv_output_flag){"-", command->format};
  for (size_t i = 0; i < command->output_count; i++)
    if (!choose_format(&command->outputs[i], command->format, sink)) return false;
  return true;
}

bool qv_command_parse(qv_command *command, int argc, char **argv, qv_diagnostic_sink sink) {
  *command = (qv_command){.arguments = (const char **)qv_heap_zeroed((size_t)argc, sizeof(char *)),
                          .outputs = qv_heap_zeroed((size_t)argc, sizeof(qv_output_flag)),
                          .sources = qv_heap_zeroed((size_t)argc, sizeof(qv_source_flag)),
                          .observables = qv_heap_zeroed((size_t)argc, sizeof(qv_observable_flag)),
                          .amplitudes = (char **)qv_heap_zeroed((size_t)argc, sizeof(char *)),
                          .outcomes = (char **)qv_heap_zeroed((size_t)argc, sizeof(char *))};
  optind = 0; /* getopt starts afresh */
  for (;;) {
    const char *word = argv[optind ? optind : 1];
    int id = getopt_long(argc, argv, "-:ho:", flags, NULL);
    if (id == -1) break;
    if (!check_spelt_out(id == ':' || id == '?' ? optopt : id, word, sink)) return false;
    if (id == FLAG_HELP || id == FLAG_VERSION) {
      command->action = id == FLAG_HELP ? QV_ACTION_HELP : QV_ACTION_VERSION;
      return true;
    }
    if (id == FLAG_CACHE_INFO || id == FLAG_CACHE_CLEAR) {
      command->action = id == FLAG_CACHE_INFO ? QV_ACTION_CACHE_INFO : QV_ACTION_CACHE_CLEAR;
      return argc == 2 ||
             QV_SAY_ERROR(sink, QV_NOWHERE, "--%s stands alone, with no program and no other flag",
                          flag_name(id));
    }
    if (!take_flag(command, id, word, sink)) return false;
  }
  for (int i = optind; i < argc; i++)
    if (!take_operand(command, argv[i], sink)) return false;
  return check_whole(command, sink);
}

void qv_command_destroy(qv_command *command) {
  for (size_t i = 0; i < command->source_count; i++) qv_source_flag_destroy(&command->sources[i]);
  for (size_t i = 0; i < command->outcome_count; i++) free(command->outcomes[i]);
  for (size_t i = 0; i < command->amplitude_count; i++) free(command->amplitudes[i]);
  free((void *)command->amplitudes);
  free((void *)command->arguments);
  free(command->outputs);
  free(command->sources);
  free((void *)command->outcomes);
  free(command->qubits);
  free(command->observables);
  free(command->initial_qubits);
  *command = (qv_command){0};
}
