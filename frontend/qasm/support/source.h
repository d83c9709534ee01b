/* The text of a program and of the files that it includes, as UTF-8. */
#ifndef QV_QASM_SOURCE_H
#define QV_QASM_SOURCE_H

#include "support/unit.h"

#include <sys/types.h>

typedef struct qv_qasm_source {
  const char *path;
  const char *text; /* without its byte order mark; it need not end in a NUL */
  size_t length;
  uint32_t index;
  bool is_open; /* it is being read, so including it is a cycle */
  bool is_file;
  dev_t device;
  ino_t inode;
} qv_qasm_source;

/* A further path to a file that has been read. */
typedef struct qv_qasm_alias {
  const char *path;
  const qv_qasm_source *source;
} qv_qasm_alias;

/* Borrows `path` and `text`. */
qv_qasm_source *qv_qasm_source_from_text(qv_qasm_unit *unit, const char *path, const char *text,
                                         size_t length);

/* The file `name`, sought beside the source that `place` is in. A file is read once. */
qv_qasm_source *qv_qasm_source_from_include(qv_qasm_unit *unit, const char *name,
                                            qv_qasm_place place);

/* Tells the unit's `includes` of the files that were read. */
void qv_qasm_note_includes(const qv_qasm_unit *unit);

/* Line `line`, from 1, without its end. LF, CRLF and a lone CR all end a line. */
const char *qv_qasm_source_line(const qv_qasm_source *source, uint32_t line, size_t *out_length);

#endif
