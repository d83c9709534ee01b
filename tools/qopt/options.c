#include "options.h"

#include "embed/embed.h"
#include "passes/pipeline.h"
#include "schedule.h"

#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char usage[] =
    "Usage: qopt [FILE] [PASS]... [OPTION]...\n"
    "Runs passes, in the order given, on MLIR or OpenQASM, and prints the result.\n"
    "Without FILE, or with -, it reads standard input.\n"
    "\n"
    "Options:\n"
    "  -o FILE                     Write to FILE, which a failure leaves as it was\n"
    "  --from=qasm|catalyst|mlir   The input's language, if not as its name or first word says;\n"
    "                              mlir leaves Catalyst's quantum ops as they are\n"
    "  --emit=mlir|program|llvm    Print the IR (the default), its circuits' programs, or LLVM IR\n"
    "  --emit=object|header        Run all passes, and write a C function or its declarations\n"
    "  --name NAME                 That function's name, if not the file's\n"
    "  --any-rows                  Let each call of an embedded vmap choose its number of rows\n"
    "  --kernels                   Put kernels for this program and CPU into the object file\n"
    "  --entry NAME                The function that --emit=llvm, object or header starts from\n"
    "  --depfile FILE              Write the files that were read to FILE, as a rule for make\n"
    "  --pass-pipeline=PIPELINE    Passes as text: 'builtin.module(qv-batch,qv-simplify)'\n"
    "  --split-input-file          Treat each part between '// -----' lines on its own\n"
    "  --verify-diagnostics        Check diagnostics against 'expected-error {{...}}' comments\n"
    "  --mlir-print-ir-before-all  Print the IR to standard error before each pass\n"
    "  --mlir-print-ir-after-all   Print the IR to standard error after each pass\n"
    "  --mlir-print-debuginfo      Print source locations\n"
    "  --mlir-print-local-scope    Print locations in line, and not through aliases\n"
    "  --mlir-print-op-generic     Print every op in the generic form\n"
    "  --mlir-timing               Print each pass's time to standard error\n"
    "  --list-passes, --help, --version\n"
    "\n"
    "Passes:\n";

static const char examples[] =
    "\n"
    "Examples:\n"
    "  qopt circuit.qasm                                   the front end's module\n"
    "  qopt circuit.qasm --qv-lower-vmap -o circuit.mlir   batched and simplified\n"
    "  qopt circuit.qasm --qv-lower-vmap --emit=program    what the runtime gets\n"
    "  qopt circuit.qasm --emit=object -o circuit.o        a function for a C program\n"
    "\n"
    "Exit status: 0 done, 1 bad input or a failed pass, 2 bad usage.\n";

enum {
  FROM = 256,
  EMIT,
  ENTRY,
  NAME,
  DEPFILE,
  IGNORED,
  PIPELINE,
  LIST_PASSES,
  VERSION,
  PASS,
  SWITCH
};

__attribute__((format(printf, 1, 2))) static int bad_usage(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fputs("qopt: error: ", stderr);
  vfprintf(stderr, format, arguments);
  fputs("\nTry 'qopt --help'.\n", stderr);
  va_end(arguments);
  return QOPT_BAD_USAGE;
}

static void list_passes(void) {
  qv_pass pass;
  for (size_t i = 0; qopt_describe_pass(i, &pass); i++)
    printf("  --%-21s%s\n", pass.name, pass.summary);
}

static int set_language(qopt_options *options, const char *name) {
  options->has_language = true;
  options->language = strcmp(name, "qasm") == 0 ? QV_LANGUAGE_QASM : QV_LANGUAGE_MLIR;
  options->skips_front_end = strcmp(name, "catalyst") != 0;
  if (options->language == QV_LANGUAGE_QASM || !options->skips_front_end ||
      strcmp(name, "mlir") == 0)
    return QOPT_GO_ON;
  return bad_usage("--from takes qasm, catalyst or mlir, not '%s'", name);
}

static int set_emit(qopt_options *options, const char *name) {
  static const char *const names[] = {[QOPT_EMIT_MLIR] = "mlir",
                                      [QOPT_EMIT_PROGRAM] = "program",
                                      [QOPT_EMIT_LLVM] = "llvm",
                                      [QOPT_EMIT_OBJECT] = "object",
                                      [QOPT_EMIT_HEADER] = "header"};
  for (options->emit = 0; options->emit < sizeof names / sizeof *names; options->emit++)
    if (strcmp(name, names[options->emit]) == 0) return QOPT_GO_ON;
  return bad_usage("--emit takes mlir, program, llvm, object or header, not '%s'", name);
}

static bool names_an_option(const struct option *table, const char *word) {
  word += strspn(word, "-");
  size_t length = strcspn(word, "=");
  for (; table->name; table++)
    if (strlen(table->name) == length && strncmp(table->name, word, length) == 0) return true;
  return false;
}

static int apply(qopt_options *options, int code, const char *name, const char *word) {
  switch (code) {
  case 1:
    if (options->input) return bad_usage("a second input file, '%s'", optarg);
    options->input = optarg;
    return QOPT_GO_ON;
  case 'o':
    options->output = optarg;
    return QOPT_GO_ON;
  case FROM:
    return set_language(options, optarg);
  case EMIT:
    return set_emit(options, optarg);
  case ENTRY:
    options->entry = optarg;
    return QOPT_GO_ON;
  case NAME:
    options->has_name = true;
    snprintf(options->name, sizeof options->name, "%s", optarg);
    return QOPT_GO_ON;
  case DEPFILE:
    options->depfile = optarg;
    return QOPT_GO_ON;
  case IGNORED:
    return QOPT_GO_ON;
  case PASS:
  case PIPELINE:
    options->steps[options->step_count++] = code == PASS ? name : optarg;
    return QOPT_GO_ON;
  case LIST_PASSES:
    list_passes();
    return QOPT_DONE;
  case 'h':
    fputs(usage, stdout);
    list_passes();
    fputs(examples, stdout);
    return QOPT_DONE;
  case VERSION:
    printf("qopt %s\n", qv_version());
    return QOPT_DONE;
  case ':':
    return bad_usage("'%s' needs a value", word);
  default:
    return bad_usage("unknown option '%s'", word);
  }
}

static int parse(int argc, char **argv, struct option *table, qopt_options *options) {
  const struct {
    const char *name;
    bool *field;
  } switches[] = {
      {"any-rows", &options->any_rows},
      {"kernels", &options->has_kernels},
      {"split-input-file", &options->split_input},
      {"verify-diagnostics", &options->verify_diagnostics},
      {"mlir-print-ir-before-all", &options->print_before_all},
      {"mlir-print-ir-after-all", &options->print_after_all},
      {"mlir-print-debuginfo", &options->print_locations},
      {"mlir-print-op-generic", &options->print_generic},
      {"mlir-print-local-scope", &options->print_local_scope},
      {"mlir-timing", &options->timing},
  };
  size_t count = 0;
  for (; count < sizeof switches / sizeof *switches; count++)
    table[count] = (struct option){switches[count].name, no_argument, NULL, SWITCH + (int)count};
  table[count++] = (struct option){"o", required_argument, NULL, 'o'}; /* for -o=FILE and --o */
  table[count++] = (struct option){"from", required_argument, NULL, FROM};
  table[count++] = (struct option){"emit", required_argument, NULL, EMIT};
  table[count++] = (struct option){"entry", required_argument, NULL, ENTRY};
  table[count++] = (struct option){"name", required_argument, NULL, NAME};
  table[count++] = (struct option){"depfile", required_argument, NULL, DEPFILE};
  /* Users of mlir-opt pass these by habit, and each always holds. */
  table[count++] = (struct option){"verify-each", no_argument, NULL, IGNORED};
  table[count++] = (struct option){"allow-unregistered-dialect", no_argument, NULL, IGNORED};
  table[count++] = (struct option){"mlir-disable-threading", no_argument, NULL, IGNORED};
  table[count++] = (struct option){"pass-pipeline", required_argument, NULL, PIPELINE};
  table[count++] = (struct option){"list-passes", no_argument, NULL, LIST_PASSES};
  table[count++] = (struct option){"version", no_argument, NULL, VERSION};
  table[count++] = (struct option){"help", no_argument, NULL, 'h'};
  qv_pass pass;
  for (size_t i = 0; qopt_describe_pass(i, &pass); i++)
    table[count++] = (struct option){pass.name, no_argument, NULL, PASS};

  int status = QOPT_GO_ON;
  while (status == QOPT_GO_ON) {
    const char *word = argv[optind];
    int index = -1;
    /* As in mlir-opt, a long option may have one dash. */
    int code = getopt_long_only(argc, argv, "-:o:h", table, &index);
    if (code < 0) break;
    const char *name = index < 0 ? NULL : table[index].name;
    /* getopt takes any unique start of a name, which a later release could make ambiguous. */
    if ((name || code == ':') && !names_an_option(table, word))
      status = bad_usage("unknown option '%s'", word);
    else if (code >= SWITCH)
      *switches[code - SWITCH].field = true;
    else
      status = apply(options, code, name, word);
  }
  for (; status == QOPT_GO_ON && optind < argc; optind++) {
    optarg = argv[optind];
    status = apply(options, 1, NULL, optarg);
  }
  return status;
}

static int settle_outputs(qopt_options *options) {
  bool prints = strcmp(options->output, "-") == 0;
  if (options->depfile && prints) return bad_usage("--depfile needs -o FILE, the rule's target");
  if (options->any_rows && !qopt_embeds(options))
    return bad_usage("--any-rows is for --emit=object and --emit=header");
  if (options->has_kernels && !qopt_embeds(options))
    return bad_usage("--kernels is for --emit=object");
  if (!qopt_embeds(options))
    return options->has_name ? bad_usage("--name is for --emit=object and --emit=header")
                             : QOPT_GO_ON;
  if (options->split_input) return bad_usage("--split-input-file cannot embed its parts");
  if (options->emit == QOPT_EMIT_OBJECT && prints && isatty(STDOUT_FILENO))
    return bad_usage("an object file is not for a terminal; give -o FILE");
  if (!options->has_name) {
    if (strcmp(options->input, "-") == 0) return bad_usage("standard input needs --name NAME");
    qopt_name_from_path(options->input, options->name, sizeof options->name);
  }
  const char *fault = qopt_name_fault(options->name);
  if (!fault) return QOPT_GO_ON;
  return bad_usage("the function cannot be called '%s': %s; give another with --name",
                   options->name, fault);
}

int qopt_parse_options(int argc, char **argv, qopt_options *out_options) {
  enum { ROOM_FOR_OTHER_OPTIONS = 32 };
  size_t pass_count = 0;
  for (qv_pass pass; qopt_describe_pass(pass_count, &pass);) pass_count++;
  struct option *table = calloc(pass_count + ROOM_FOR_OTHER_OPTIONS, sizeof *table);
  *out_options = (qopt_options){.output = "-", .steps = calloc((size_t)argc, sizeof(char *))};
  int status = QOPT_FAILED;
  if (table && out_options->steps)
    status = parse(argc, argv, table, out_options);
  else
    perror("qopt: error");
  if (!out_options->input) out_options->input = "-";
  free(table);
  return status == QOPT_GO_ON ? settle_outputs(out_options) : status;
}
