/* Whether a launcher has started this process as one of several ranks. */
#ifndef QV_QRUN_RANKS_LAUNCH_H
#define QV_QRUN_RANKS_LAUNCH_H

#include <sys/types.h>

#define QV_ALONE_ADVICE "set QVMAP_NO_MPI=1 for runs that have nothing to do with each other"

typedef struct qv_launch {
  unsigned long rank, size;
} qv_launch;

/* Of the size 1 for a process on its own, also if it has only inherited a rank's variables. */
qv_launch qv_launch_find(void);

/* An MPI that cannot start ends the process, in its own words, or waits for ever. A watch is a
 * child process that then tells the user the way out. Start it before any thread. */
typedef struct qv_launch_watch {
  pid_t process; /* not above 0 if there is none */
  int fd;
} qv_launch_watch;

qv_launch_watch qv_launch_watch_start(qv_launch launch);
void qv_launch_watch_stop(qv_launch_watch watch);

#endif
