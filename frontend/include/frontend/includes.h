/* How a caller learns of the files that a source includes, or brings its own copies of them. */
#ifndef QV_FRONTEND_INCLUDES_H
#define QV_FRONTEND_INCLUDES_H

#include <stddef.h>

/* Several paths may lead to one file, and `path` is the first that did. */
typedef struct qv_included_file {
  const char *path, *text;
  size_t length;
} qv_included_file;

/* Both functions are optional. The built-in libraries are no files. */
typedef struct qv_includes {
  /* After a success, it gets each path that was read, once, with its file as UTF-8. */
  void (*note)(void *user, const char *path, qv_included_file file);
  /* What stands for a path, and lasts for the import. Without a text the file is read. */
  qv_included_file (*find)(void *user, const char *path);
  void *user;
} qv_includes;

#endif
