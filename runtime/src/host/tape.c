/* A tape's life, and its runs: the numbers are the one row of an executable for the structure. */
#include "base/error.h"
#include "host/layout.h"
#include "host/recording.h"
#include "program/request.h"

#include <inttypes.h>
#include <stdlib.h>

qv_status qv_tape_create(qv_context *context, qv_tape **out_tape) {
  QV_REQUIRE_POINTER(out_tape);
  *out_tape = NULL;
  QV_REQUIRE_POINTER(context);
  *out_tape = calloc(1, sizeof **out_tape);
  if (!*out_tape) return qv_status_out_of_memory();
  (*out_tape)->context = context;
  return QV_OK;
}

void qv_tape_destroy(qv_tape *tape) {
  if (!tape) return;
  qv_plan_cache_clear(&tape->cache);
  free(tape->structure.records.data);
  free(tape->structure.qubits.data);
  free(tape->numbers.data);
  free(tape->locations.data);
  free(tape->open_regions.data);
  free(tape->marks.data);
  free(tape->mapped_results.data);
  free(tape);
}

qv_status qv_tape_set_shots(qv_tape *tape, uint64_t shots, qv_randomness randomness) {
  QV_REQUIRE_POINTER(tape);
  QV_REQUIRE(tape->structure.records.count > 0, "the tape has no circuit: it has not begun");
  tape->structure.shots = shots;
  tape->randomness = randomness;
  return QV_OK;
}

static qv_status check_view(const qv_tape *tape, const qv_record *result, const qv_view *view,
                            size_t index) {
  QV_TRY(qv_view_check(view, "result", index));
  qv_dtype dtype = result->detail == QV_RESULT_STATE     ? QV_DTYPE_COMPLEX128
                   : result->detail == QV_RESULT_SAMPLES ? QV_DTYPE_UINT64
                                                         : QV_DTYPE_FLOAT64;
  QV_REQUIRE(view->dtype == dtype, "result %zu is %s, and must be %s", index,
             qv_dtype_name(view->dtype), qv_dtype_name(dtype));
  size_t size = qv_view_element_count(view);
  if (result->detail == QV_RESULT_EXPVAL || result->detail == QV_RESULT_VARIANCE) {
    QV_REQUIRE(size == 1, "result %zu is one number, and has room for %zu", index, size);
    return QV_OK;
  }
  uint32_t bits =
      result->qubit_count ? result->qubit_count : tape->structure.records.data[0].detail;
  if (result->detail == QV_RESULT_SAMPLES) {
    uint64_t shots = tape->structure.shots, words = qv_sample_words(bits);
    QV_REQUIRE(!shots || (size % words == 0 && size / words == shots),
               "result %zu has %" PRIu64 " shots of %" PRIu64 " element(s), and room for %zu",
               index, shots, words, size);
    return QV_OK;
  }
  QV_REQUIRE(bits < 63 && size == (size_t)1 << bits,
             "result %zu has 2^%" PRIu32 " elements, and room for %zu", index, bits, size);
  return QV_OK;
}

/* Sets *out_record to the record at fault, if one is. */
static qv_status check_run(const qv_tape *tape, const qv_view *views, size_t count,
                           size_t *out_record) {
  if (tape->open_regions.count) *out_record = tape->open_regions.data[0];
  QV_REQUIRE(tape->open_regions.count == 0, "an adjoint region has begun and not ended");
  QV_REQUIRE(!tape->has_loose_terms, "no expectation value or variance takes the last terms");
  QV_REQUIRE(count == tape->result_count,
             "the circuit has %zu result(s), and there are views for %zu", tape->result_count,
             count);
  QV_REQUIRE(views || count == 0, "the views of the results are NULL");
  const qv_record *records = tape->structure.records.data;
  /* Results are near the end. */
  for (size_t i = tape->structure.records.count - 1; count > 0; i--) {
    if (records[i].kind != QV_RECORD_RESULT) continue;
    *out_record = i;
    count--;
    QV_TRY(check_view(tape, &records[i], &views[count], count));
  }
  return QV_OK;
}

static qv_status simulate(qv_tape *tape, const qv_view *views, size_t count,
                          qv_work_counts *counts) {
  qv_executable *executable;
  QV_TRY(qv_plan_cache_get(&tape->cache, &tape->structure, tape->context, counts, &executable));
  if (!QV_RESERVE(tape->mapped_results, count)) return qv_status_out_of_memory();
  for (size_t i = 0; i < count; i++)
    tape->mapped_results.data[i] = (qv_mapped_view){.view = &views[i]};
  qv_view row = {.data = tape->numbers.data,
                 .dtype = QV_DTYPE_FLOAT64,
                 .rank = 1,
                 .shape = {(int64_t)tape->numbers.count},
                 .strides = {1}};
  return qv_executable_map_seeded(executable, 0, &(qv_mapped_view){.view = &row}, 1,
                                  tape->mapped_results.data, count, tape->randomness, counts);
}

qv_status qv_tape_run(qv_tape *tape, const qv_view *out_results, size_t count,
                      qv_work_counts *counts) {
  QV_REQUIRE_POINTER(tape);
  QV_REQUIRE(tape->structure.records.count > 0, "the tape has no circuit: it has not begun");
  size_t record = 0;
  qv_status status = check_run(tape, out_results, count, &record);
  if (status == QV_OK && count > 0) {
    status = simulate(tape, out_results, count, counts);
    /* The executable may have been planned for the same structure in another place. */
    record = qv_status_location(status).line;
  }
  return qv_status_locate(status, tape->locations.data[record], -1);
}
