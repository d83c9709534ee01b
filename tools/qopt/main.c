/* qopt: reads a module, runs passes on it, and prints it. */
#include "main.h"

#include "depfile.h"
#include "driver/driver.h"
#include "embed/embed.h"
#include "expect.h"
#include "frontend/catalyst.h"
#include "options.h"
#include "output.h"
#include "passes/codegen.h"
#include "passes/pipeline.h"
#include "passes/text.h"
#include "passes/verify.h"
#include "schedule.h"

#include <stdlib.h>
#include <string.h>

static const char separator[] = "// -----";

static void print_diagnostic(void *user, const qv_diagnostic *diagnostic) {
  (void)user;
  qv_diagnostic_print(stderr, diagnostic);
}

static const qv_diagnostic_sink printer = {print_diagnostic, NULL};

/* No MLIR file starts with one of these words. */
static bool starts_like_qasm(const char *text) {
  static const char *const words[] = {"OPENQASM", "include", "qreg",  "creg", "qubit",
                                      "bit",      "input",   "const", "gate", "/*"};
  if (strncmp(text, "\xef\xbb\xbf", 3) == 0) text += 3;
  for (text += strspn(text, " \t\r\n"); strncmp(text, "//", 2) == 0;
       text += strspn(text, " \t\r\n"))
    text += strcspn(text, "\n");
  for (size_t i = 0; i < sizeof words / sizeof *words; i++)
    if (strncmp(text, words[i], strlen(words[i])) == 0) return true;
  return false;
}

static qv_language language_of(const qopt_options *options, const qv_source *source) {
  qv_language language = options->language;
  if (options->has_language || qv_language_of_path(options->input, &language)) return language;
  return starts_like_qasm(source->text) ? QV_LANGUAGE_QASM : QV_LANGUAGE_MLIR;
}

/* A lowering that fails half-way prints nothing. */
static bool emit(MlirModule module, const qopt_options *options, MlirOpPrintingFlags flags,
                 FILE *out) {
  long start = ftell(out);
  bool ok = true;
  if (options->emit == QOPT_EMIT_PROGRAM)
    ok = qv_list_circuits(module, out);
  else if (options->emit == QOPT_EMIT_LLVM)
    ok = qv_pipeline_bufferize(module) && qv_emit_llvm(module, options->entry, out);
  else if (qopt_embeds(options))
    ok = qopt_embed(module, options, out);
  else
    qv_text_print(module, flags, out);
  if (!ok) fseek(out, start, SEEK_SET);
  return ok;
}

static bool transform(qv_session *session, MlirPassManager passes, const qopt_options *options,
                      MlirOpPrintingFlags flags, FILE *out) {
  qv_language language = language_of(options, session->source);
  MlirModule module = qv_session_parse(session, language);
  if (!module.ptr) return false;
  bool ok = language != QV_LANGUAGE_MLIR || options->skips_front_end ||
            (qv_catalyst_import(module) && qv_verify(module));
  ok = ok &&
       mlirLogicalResultIsSuccess(mlirPassManagerRunOnOp(passes, mlirModuleGetOperation(module))) &&
       emit(module, options, flags, out);
  mlirModuleDestroy(module);
  return ok;
}

static int process(const qv_source *source, const qopt_options *options, qopt_depfile *depfile,
                   FILE *out) {
  qopt_expectations expected = {0};
  if (options->verify_diagnostics) expected = qopt_expectations_read(source);
  qv_session session;
  qv_session_begin(
      source, options->verify_diagnostics ? qopt_expectations_sink(&expected) : printer, &session);
  session.includes = qopt_depfile_includes(depfile);
  qv_dialect_add_upstream(session.context);
  MlirOpPrintingFlags flags = mlirOpPrintingFlagsCreate();
  mlirOpPrintingFlagsEnableDebugInfo(flags, options->print_locations, false);
  if (options->print_generic) mlirOpPrintingFlagsPrintGenericOpForm(flags);
  if (options->print_local_scope) mlirOpPrintingFlagsUseLocalScope(flags);
  MlirPassManager passes = qopt_schedule(session.context, options, flags);
  bool ok = passes.ptr && transform(&session, passes, options, flags, out);
  if (passes.ptr) mlirPassManagerDestroy(passes);
  mlirOpPrintingFlagsDestroy(flags);
  qv_session_end(&session);
  if (options->verify_diagnostics) ok = qopt_expectations_finish(&expected);
  if (!passes.ptr) return QOPT_BAD_USAGE;
  return ok ? QOPT_DONE : QOPT_FAILED;
}

/* The start of the first separator's line from `line` on, or else the end of the source. */
static char *find_separator(const qv_source *source, char *line) {
  char *limit = source->text + source->length;
  while (line < limit) {
    size_t length = sizeof separator - 1;
    if (strncmp(line, separator, length) == 0 && line[length] != '-') return line;
    char *end = memchr(line, '\n', (size_t)(limit - line));
    line = end ? end + 1 : limit;
  }
  return limit;
}

/* Each part is led by as many empty lines as precede it in the file, so its lines keep their
 * numbers. They overwrite the parts that are done. */
static int process_parts(qv_source *source, const qopt_options *options, qopt_depfile *depfile,
                         FILE *out) {
  int status = QOPT_DONE;
  size_t lines_before = 0;
  char *limit = source->text + source->length;
  for (char *start = source->text;;) {
    char *end = find_separator(source, start);
    char *padded = memset(start - lines_before, '\n', lines_before);
    for (const char *c = start; c < end; c++) lines_before += *c == '\n';
    *end = '\0';
    int part =
        process(&(qv_source){source->name, padded, (size_t)(end - padded)}, options, depfile, out);
    if (part != QOPT_DONE) status = part;
    if (end == limit || status == QOPT_BAD_USAGE) return status;
    fprintf(out, "%s\n", separator);
    start = memchr(end, '\n', (size_t)(limit - end));
    if (!start) start = limit;
  }
}

static int run(qv_source *source, const qopt_options *options) {
  char *text = NULL;
  size_t length = 0;
  FILE *out = open_memstream(&text, &length);
  qopt_depfile depfile;
  qopt_depfile_begin(&depfile, options->output);
  if (strcmp(options->input, "-") != 0) qopt_depfile_add(&depfile, options->input);
  int status = QOPT_FAILED;
  if (out)
    status = options->split_input ? process_parts(source, options, &depfile, out)
                                  : process(source, options, &depfile, out);
  if (!out || (ferror(out) | fclose(out))) {
    fputs("qopt: error: out of memory\n", stderr);
    status = QOPT_FAILED;
  } else if (status == QOPT_DONE || strcmp(options->output, "-") == 0) {
    if (!qopt_write_output(options->output, text, length)) status = QOPT_FAILED;
  }
  if (!qopt_depfile_end(&depfile, status == QOPT_DONE ? options->depfile : NULL))
    status = QOPT_FAILED;
  free(text);
  return status;
}

int qopt_main(int argc, char **argv) {
  qopt_options options;
  qv_source source = {0};
  int status = qopt_parse_options(argc, argv, &options);
  if (status == QOPT_GO_ON)
    status = qv_source_read(options.input, printer, &source) ? run(&source, &options) : QOPT_FAILED;
  free(source.text);
  free(options.steps);
  return status;
}
