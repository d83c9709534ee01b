/* --depfile: the files that an output was made from, as a rule for make or ninja. */
#ifndef QOPT_DEPFILE_H
#define QOPT_DEPFILE_H

#include <stdbool.h>
#include <stdio.h>

typedef struct qopt_depfile {
  FILE *stream; /* NULL without memory */
  char *text;
  size_t length;
} qopt_depfile;

/* It must stay in place until its end. */
void qopt_depfile_begin(qopt_depfile *depfile, const char *target);

/* Takes a qopt_depfile, and suits a session's `on_include`. */
void qopt_depfile_add(void *depfile, const char *path);

/* Writes the rule unless `path` is NULL, and frees it. False after a message. */
bool qopt_depfile_end(qopt_depfile *depfile, const char *path);

#endif
