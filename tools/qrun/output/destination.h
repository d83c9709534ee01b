/* Where a result goes. A file is replaced whole or not at all; a device or pipe is written to. */
#ifndef QV_QRUN_OUTPUT_DESTINATION_H
#define QV_QRUN_OUTPUT_DESTINATION_H

#include "output/draft.h"
#include "passes/diagnostic.h"

/* Zero is a closed one. */
typedef struct qv_destination {
  const char *path; /* borrowed */
  qv_diagnostic_sink sink;
  int fd;
  bool owns_stream;
  bool is_allocated;  /* the disk has set aside all that was reserved */
  const char *advice; /* optional: the end of the message that the disk is too small */
  qv_draft draft;     /* has a target only if the destination is a file */
} qv_destination;

/* "-" is standard output. Close it after a failure too. */
bool qv_destination_open(qv_destination *destination, const char *path, qv_diagnostic_sink sink);

/* Fails now if a result of this size, or of at least this size, would not fit. */
bool qv_destination_reserve(qv_destination *destination, double bytes, bool is_exact);

/* Reports the errno of a failed write, and returns false. */
bool qv_destination_fail(const qv_destination *destination);

bool qv_destination_commit(qv_destination *destination);

/* Commits all or none. A closed one is passed over. */
bool qv_destinations_commit(qv_destination *const *destinations, size_t count);

/* Without a commit, a file stays as it was. */
void qv_destination_close(qv_destination *destination);

/* True if both paths lead to one regular file. */
bool qv_path_is_same_file(const char *a, const char *b);

/* True if both destinations are one, whether or not a file is there yet. */
bool qv_path_is_same_place(const char *a, const char *b);

#endif
