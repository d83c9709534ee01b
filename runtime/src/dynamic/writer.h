/* Writes lines of a script into a static program, which the planner takes. */
#ifndef QV_DYNAMIC_WRITER_H
#define QV_DYNAMIC_WRITER_H

#include "dynamic/script.h"

/* A writer that has failed does nothing more. Its owner destroys the program, request and status.
 */
typedef struct qv_writer {
  qv_script *script;
  qv_program *program;
  qv_request *request;
  qv_status status;
  const uint32_t *places; /* each wire's qubit */
  /* Parameters, outcomes and stored expressions become new parameters of the program, in the order
   * of `columns`. Otherwise parameters keep their numbers, and no outcome may occur. */
  bool adds_columns;
  QV_ARRAY(qv_value) columns;
  QV_ARRAY(qv_observable_term) terms;
} qv_writer;

#define QV_WRITE(writer, call) ((writer)->status = (writer)->status ? (writer)->status : (call))

/* Starts a program and a request, with the script's prepared state if it does not add columns. */
void qv_writer_start(qv_writer *writer, uint32_t qubits, uint32_t bits);
void qv_writer_clear(qv_writer *writer);

static inline qv_status qv_writer_take_status(qv_writer *writer) {
  qv_status status = writer->status;
  writer->status = QV_OK;
  return status;
}

/* A gate or a check. `guards` are further controls, on wires. */
void qv_writer_add_line(qv_writer *writer, const qv_line *line, const qv_control *guards,
                        size_t guard_count);

/* A term's coefficient and then its matrices' entries, as expressions. */
const qv_value *qv_term_values(qv_script *script, const qv_observable_term *term,
                               size_t *out_count);

/* Adds to `terms` one with those values, times the projectors on the guards. */
void qv_writer_add_term(qv_writer *writer, const qv_observable_term *term, const qv_value *values,
                        const qv_control *guards, size_t guard_count);

/* Adds the sum of `terms` to the request. */
void qv_writer_add_observable(qv_writer *writer, qv_result_kind kind);

#endif
