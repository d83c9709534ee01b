/* Turns MLIR's diagnostics into ours, and picks the parser for a source. */
#include "driver/module.h"

#include "frontend/qasm.h"
#include "passes/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void forward(const qv_session *session, MlirDiagnostic reported) {
  static const qv_severity severities[] = {[MlirDiagnosticError] = QV_SEVERITY_ERROR,
                                           [MlirDiagnosticWarning] = QV_SEVERITY_WARNING,
                                           [MlirDiagnosticNote] = QV_SEVERITY_NOTE,
                                           [MlirDiagnosticRemark] = QV_SEVERITY_NOTE};
  char *message = qv_text_of_diagnostic(reported);
  /* MLIR adds the whole op, which may be a function of a million gates, to each of its errors. */
  static const char dump[] = "see current operation:";
  const qv_source *source = session->source;
  qv_diagnostic diagnostic = {
      .severity = severities[mlirDiagnosticGetSeverity(reported)],
      .location = qv_text_place(mlirDiagnosticGetLocation(reported), source->name, source->text),
      .message = message};
  if (strcmp(diagnostic.location.file, source->name) == 0)
    diagnostic.source_line =
        qv_source_line(source, diagnostic.location.line, &diagnostic.source_line_length);
  if (strncmp(message, dump, sizeof dump - 1) != 0)
    session->sink.report(session->sink.user, &diagnostic);
  free(message);
}

static MlirLogicalResult handle(MlirDiagnostic diagnostic, void *session) {
  forward(session, diagnostic);
  for (intptr_t i = 0; i < mlirDiagnosticGetNumNotes(diagnostic); i++)
    forward(session, mlirDiagnosticGetNote(diagnostic, i));
  return mlirLogicalResultSuccess();
}

void qv_session_attach(MlirContext context, const qv_source *source, qv_diagnostic_sink sink,
                       qv_session *out_session) {
  *out_session = (qv_session){.context = context, .source = source, .sink = sink};
  out_session->handler = mlirContextAttachDiagnosticHandler(context, handle, out_session, NULL);
}

void qv_session_detach(qv_session *session) {
  mlirContextDetachDiagnosticHandler(session->context, session->handler);
}

void qv_session_begin(const qv_source *source, qv_diagnostic_sink sink, qv_session *out_session) {
  qv_session_attach(qv_dialect_context_create(), source, sink, out_session);
}

void qv_session_end(qv_session *session) { mlirContextDestroy(session->context); }

MlirModule qv_session_parse(qv_session *session, qv_language language) {
  const qv_source *source = session->source;
  if (language == QV_LANGUAGE_MLIR)
    return qv_text_parse(session->context, source->name, source->text, source->length);
  return qv_qasm_import_noting(session->context, source->name, source->text, source->length,
                               session->sink, session->includes);
}
