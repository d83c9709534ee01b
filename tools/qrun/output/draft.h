/* A new file that takes the place of a path in one step, or vanishes. */
#ifndef QV_QRUN_OUTPUT_DRAFT_H
#define QV_QRUN_OUTPUT_DRAFT_H

#include <stdbool.h>
#include <stddef.h>

/* Zero is a discarded one. */
typedef struct qv_draft {
  char *target;
  int fd;
  char *name;  /* NULL while the file has none */
  bool is_new; /* publishing it replaced nothing */
} qv_draft;

/* These return false with errno set, and the draft must still be discarded. */

/* Makes a file without a name, which not even SIGKILL leaves behind, or if the file system cannot,
 * a named one. It gets the mode and owner of what is at `target`. */
bool qv_draft_create(qv_draft *draft, const char *target);

/* Makes a hidden file beside `target`, which exit and the signals that can be caught remove. */
bool qv_draft_create_named(qv_draft *draft, const char *target);

bool qv_draft_publish(qv_draft *draft);

/* Publishes all or none, and returns `count`, or with errno set the index of the one that failed.
 */
size_t qv_drafts_publish(qv_draft *const *drafts, size_t count);

/* Removes every hidden file. A signal handler may call it. */
void qv_drafts_abandon(void);

/* Borrows a text for standard error, should one of those signals end the process; NULL for none. */
void qv_drafts_set_last_words(const char *text);

/* Also frees a published draft. */
void qv_draft_discard(qv_draft *draft);

/* The folder that holds `path`. The caller frees it. */
char *qv_path_folder(const char *path);

#endif
