/* --depfile: the files that an output was made from, as a rule for make or ninja. */
#ifndef QOPT_DEPFILE_H
#define QOPT_DEPFILE_H

#include "frontend/includes.h"

#include <stdbool.h>
#include <stdio.h>

typedef struct qopt_depfile {
  FILE *stream; /* NULL without memory */
  char *text;
  size_t length;
} qopt_depfile;

/* It must stay in place until its end. */
void qopt_depfile_begin(qopt_depfile *depfile, const char *target);

void qopt_depfile_add(qopt_depfile *depfile, const char *path);

/* For a session, whose included files are then added. */
qv_includes qopt_depfile_includes(qopt_depfile *depfile);

/* Writes the rule unless `path` is NULL, and frees it. False after a message. */
bool qopt_depfile_end(qopt_depfile *depfile, const char *path);

#endif
