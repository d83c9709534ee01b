#include "depfile.h"

#include "output.h"

#include <stdlib.h>
#include <string.h>

static void put_path(FILE *stream, const char *path) {
  for (; *path; path++) {
    if (strchr(" \t#:", *path)) fputc('\\', stream);
    if (*path == '$') fputc('$', stream);
    fputc(*path, stream);
  }
}

void qopt_depfile_begin(qopt_depfile *depfile, const char *target) {
  *depfile = (qopt_depfile){0};
  depfile->stream = open_memstream(&depfile->text, &depfile->length);
  if (!depfile->stream) return;
  put_path(depfile->stream, target);
  fputc(':', depfile->stream);
}

void qopt_depfile_add(qopt_depfile *depfile, const char *path) {
  FILE *stream = depfile->stream;
  if (!stream) return;
  fputc(' ', stream);
  put_path(stream, path);
}

static void note(void *depfile, const char *path, qv_included_file file) {
  (void)file;
  qopt_depfile_add(depfile, path);
}

qv_includes qopt_depfile_includes(qopt_depfile *depfile) {
  return (qv_includes){.note = note, .user = depfile};
}

bool qopt_depfile_end(qopt_depfile *depfile, const char *path) {
  FILE *stream = depfile->stream;
  if (stream) fputc('\n', stream);
  bool is_whole = stream && !(ferror(stream) | fclose(stream));
  if (path && !is_whole) fputs("qopt: error: out of memory\n", stderr);
  bool ok = !path || (is_whole && qopt_write_output(path, depfile->text, depfile->length));
  free(depfile->text);
  return ok;
}
