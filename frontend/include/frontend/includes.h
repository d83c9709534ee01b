/* How a caller learns of the files that a source includes, or brings its own copies of them. */
#ifndef QV_FRONTEND_INCLUDES_H
#define QV_FRONTEND_INCLUDES_H

#include <stddef.h>

/* Both functions are optional. The built-in libraries are no files. */
typedef struct qv_includes {
  /* After a success, it gets each file that was read, once and as UTF-8. */
  void (*note)(void *user, const char *path, const char *text, size_t length);
  /* The text that stands for a file, and lasts for the import. With NULL the file is read. */
  const char *(*find)(void *user, const char *path, size_t *out_length);
  void *user;
} qv_includes;

#endif
