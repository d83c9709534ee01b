/* Threads that the library starts. */
#ifndef QV_BASE_THREAD_H
#define QV_BASE_THREAD_H

#include <pthread.h>
#include <signal.h>

/* As pthread_create. Signals are for the program's own threads. A fault cannot wait for one, and
 * blocking it would only skip the program's handler. */
static inline int qv_thread_start(pthread_t *out_thread, void *(*run)(void *), void *argument) {
  sigset_t all, before;
  sigfillset(&all);
  sigdelset(&all, SIGBUS);
  sigdelset(&all, SIGSEGV);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  int error = pthread_create(out_thread, NULL, run, argument);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return error;
}

#endif
