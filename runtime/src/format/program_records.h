/* The numbers of the program format. Stored programs hold them, so none may ever change. The same
 * goes for qv_gate_kind and qv_operator. */
#ifndef QV_FORMAT_PROGRAM_RECORDS_H
#define QV_FORMAT_PROGRAM_RECORDS_H

#include "format/bytes.h"
#include "qvmap/program_format.h"

enum { QV_SECTION_SHAPE = 2, QV_SECTION_RECORDS = 4 };

/* Each is one call of qvmap/program.h. */
typedef enum qv_record_kind {
  QV_RECORD_CONSTANT = 0,
  QV_RECORD_PARAMETER = 1,
  QV_RECORD_OPERATION = 2,
  QV_RECORD_PREPARE = 3,
  QV_RECORD_GATE = 4,
  QV_RECORD_MEASURE = 5,
  QV_RECORD_OUTCOME = 6,
  QV_RECORD_RESET = 7,
  QV_RECORD_READ = 8,
  QV_RECORD_WRITE = 9,
  QV_RECORD_IF = 10,
  QV_RECORD_END_IF = 11,
  QV_RECORD_KIND_COUNT
} qv_record_kind;

extern const qv_format qv_program_format;

/* A whole frame. */
void qv_put_program(qv_sink *sink, const qv_program *program);

#endif
