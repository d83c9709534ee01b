/* A function's results, from the memory that the call writes to the files that all appear at once.
 */
#ifndef QV_QRUN_CALL_RESULTS_H
#define QV_QRUN_CALL_RESULTS_H

#include "call/storage.h"
#include "compiled/function.h"
#include "flags/command.h"
#include "output/destination.h"

typedef struct qv_result_file {
  qv_format format;
  qv_destination destination;
  qv_storage storage;
  bool is_reserved;
} qv_result_file;

/* Zero is a closed one. */
typedef struct qv_results {
  qv_view *views; /* for the call */
  qv_result_file *files;
  size_t count;
  uint64_t memory_bytes; /* what the results of known shape take, but for those in their files */
} qv_results;

/* Finds room on disk and in memory for each result whose shape is known. Close it after a failure
 * too. */
bool qv_results_open(qv_results *results, const qv_command *command,
                     const qv_function_info *function, uint64_t memory_limit,
                     qv_diagnostic_sink sink);

/* After the call. A failure leaves every file as it was. */
bool qv_results_write(qv_results *results, uint32_t threads);

void qv_results_close(qv_results *results);

#endif
