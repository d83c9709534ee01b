/* Where a run's checkpoint lies, and taking that file for one run. */
#ifndef QV_QRUN_RESUME_PLACE_H
#define QV_QRUN_RESUME_PLACE_H

#include "flags/command.h"

/* That of --resume=FILE, or one beside the result or else the plot; NULL if neither is a file. The
 * caller frees it. */
char *qv_checkpoint_path(const qv_command *command);

/* Opens and locks a regular file. A new one is as private as the result. Returns -1 with errno set,
 * to EWOULDBLOCK if another run still has the file after `patience` seconds. */
int qv_checkpoint_take(const char *path, const qv_command *command, bool may_create,
                       double patience);

/* Removes the file that `fd` has open, and not a link to it or a later run's in its place. */
void qv_checkpoint_remove(const char *path, int fd);

#endif
