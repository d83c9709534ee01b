/* A checkpoint's file: a head that says what is computed, and then finished chunks as they came.
 * It only grows, and each piece has a checksum, so that whatever is whole in it can be used.
 * docs/resume.md describes the bytes. */
#ifndef QV_QRUN_RESUME_JOURNAL_H
#define QV_QRUN_RESUME_JOURNAL_H

#include "run/chunk.h"

#define QV_JOURNAL_VERSION 1

typedef enum qv_run_aspect {
  QV_ASPECT_CIRCUIT,
  QV_ASPECT_ROWS,
  QV_ASPECT_STATES,
  QV_ASPECT_RESULT,
  /* What the circuit was compiled from. It vouches for one that a later release compiles otherwise.
   */
  QV_ASPECT_SOURCES,
  QV_ASPECT_COUNT
} qv_run_aspect;

enum { QV_ASPECT_DIGEST_BYTES = 16 };

/* As it lies in the file. */
typedef struct qv_journal_head {
  char magic[8];
  uint32_t version, bytes;
  uint64_t rows, value_bytes, derivative_bytes; /* the bytes are a row's */
  uint64_t seed, plan_digest, memory_limit;
  uint8_t digests[QV_ASPECT_COUNT][QV_ASPECT_DIGEST_BYTES];
  char arithmetic[52]; /* the release and the instruction set, for people */
  uint32_t ranks;      /* that share each row */
  uint32_t device;
  uint32_t checksum;
} qv_journal_head;

typedef enum qv_journal_state {
  QV_JOURNAL_EMPTY,
  QV_JOURNAL_SOUND,
  QV_JOURNAL_DAMAGED, /* in its head */
  QV_JOURNAL_FOREIGN, /* it does not start as a checkpoint does */
  QV_JOURNAL_NEWER,
} qv_journal_state;

typedef struct qv_journal_entry {
  uint64_t first, rows, offset;
  double error_estimate;
} qv_journal_entry;

/* What is done of a row that is not finished. */
typedef struct qv_journal_partial {
  uint64_t row, offset, bytes; /* no bytes for none */
} qv_journal_partial;

typedef struct qv_journal {
  int fd; /* borrowed */
  qv_journal_head head;
  qv_journal_entry *entries; /* that the scan found whole; ascending, and disjoint */
  size_t entry_count, entry_capacity;
  qv_journal_partial partial; /* the last that the scan found whole */
  bool has_work;              /* a chunk or a partial row, found or appended */
  uint64_t end;               /* of the last chunk that can be found */
  uint64_t lost_bytes;        /* in damaged chunks, and after the end */
  uint64_t rows;              /* these two count what is appended too */
  double seconds;
} qv_journal;

/* Those that return a bool set errno when it is false. */

/* Reads the head, and if that is sound checks every chunk. It changes nothing in the file. */
bool qv_journal_scan(qv_journal *journal, int fd, qv_journal_state *out_state);

/* Empties the file, and writes this head with the format's own fields filled in. */
bool qv_journal_start(qv_journal *journal, int fd, const qv_journal_head *head);

/* `seconds` is the time that the chunk stands for. Another thread may read meanwhile. */
bool qv_journal_append(qv_journal *journal, const qv_chunk *chunk, double seconds);

bool qv_journal_append_partial(qv_journal *journal, uint64_t row, const void *bytes, size_t size,
                               double seconds);

/* How many rows from `first` on lie in one entry, or in none. */
uint64_t qv_journal_stretch(const qv_journal *journal, uint64_t first, bool *out_is_held);

/* Reads the results of rows that lie in one entry. */
bool qv_journal_read(const qv_journal *journal, qv_chunk *chunk);

void qv_journal_destroy(qv_journal *journal);

#endif
