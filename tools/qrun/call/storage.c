#include "call/storage.h"

#include "output/draft.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { CACHE_LINE = 64, HUGE_PAGE = 2 << 20 };

bool qv_storage_allocate(qv_storage *storage, size_t size) {
  bool is_large = size >= HUGE_PAGE;
  void *bytes;
  if (posix_memalign(&bytes, is_large ? HUGE_PAGE : CACHE_LINE, size ? size : 1) != 0) return false;
  /* Faulting small pages in takes longer than filling them. */
  if (is_large) madvise(bytes, size, MADV_HUGEPAGE);
  *storage = (qv_storage){.bytes = bytes, .size = size};
  return true;
}

static void fail_on_lost_page(int number) {
  static const char message[] =
      "qrun: error: an argument's or a result's file was cut short, or its disk failed\n";
  (void)number;
  /* Several threads may meet the same loss. */
  static atomic_flag is_said = ATOMIC_FLAG_INIT;
  while (atomic_flag_test_and_set(&is_said)) pause();
  (void)!write(STDERR_FILENO, message, sizeof message - 1);
  qv_drafts_abandon();
  _exit(1);
}

qv_storage qv_storage_adopt_mapping(void *bytes, size_t size) {
  sigaction(SIGBUS, &(struct sigaction){.sa_handler = fail_on_lost_page}, NULL);
  return (qv_storage){.bytes = bytes, .size = size, .is_mapped = true};
}

void qv_storage_release(qv_storage *storage) {
  if (storage->is_mapped) {
    munmap(storage->bytes, storage->size);
  } else {
    free(storage->bytes);
  }
  *storage = (qv_storage){0};
}
