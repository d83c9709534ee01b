#include "base/descriptor.h"
#include "resume/changes.h"
#include "resume/journal.h"
#include "tests/suites.h"
#include "tests/support.h"

#include <stdlib.h>
#include <unistd.h>

enum {
  ROWS = 10,
  CHUNKS = 3,
  RECORD_BYTES = 40,
  ROW_BYTES = 24,
  FILE_BYTES = 208 + 3 * 40 + 7 * 24
};

/* Out of order, and with gaps. */
static const struct {
  uint64_t first;
  size_t rows;
} chunks[CHUNKS] = {{6, 3}, {0, 2}, {2, 2}};

static const qv_journal_head head = {
    .rows = ROWS, .value_bytes = 8, .derivative_bytes = 16, .seed = 7, .device = QV_DEVICE_CPU};

static void append(qv_journal *journal, uint64_t first, size_t rows) {
  double values[ROWS], derivatives[ROWS][2];
  for (size_t i = 0; i < rows; i++) {
    values[i] = (double)(first + i);
    derivatives[i][0] = values[i] + 0.25;
    derivatives[i][1] = values[i] + 0.5;
  }
  qv_chunk chunk = {.first = first, .rows = rows, .error_estimate = 0.125};
  chunk.parts[QV_CHUNK_VALUES] = values;
  chunk.parts[QV_CHUNK_DERIVATIVES] = derivatives;
  ck_assert(qv_journal_append(journal, &chunk, 2));
}

static void write_sample(const qv_journal_head *with, char *out_bytes) {
  qv_phrase path;
  qv_journal journal;
  int fd = memory_file("", 0, &path);
  ck_assert(qv_journal_start(&journal, fd, with));
  for (size_t i = 0; i < CHUNKS; i++) append(&journal, chunks[i].first, chunks[i].rows);
  ck_assert_uint_eq(journal.end, FILE_BYTES);
  ck_assert(qv_descriptor_read_at(fd, 0, out_bytes, FILE_BYTES));
  close(fd);
}

/* A bit for each row that the file holds. Each must have the right numbers. */
static unsigned held_rows(int fd) {
  qv_journal journal;
  qv_journal_state state;
  ck_assert(qv_journal_scan(&journal, fd, &state));
  unsigned held = 0;
  for (uint64_t row = 0; row < ROWS; row++) {
    bool is_held;
    ck_assert_uint_gt(qv_journal_stretch(&journal, row, &is_held), 0);
    if (!is_held) continue;
    double value, derivatives[2];
    qv_chunk chunk = {.first = row, .rows = 1, .parts = {[QV_CHUNK_VALUES] = &value, derivatives}};
    ck_assert(qv_journal_read(&journal, &chunk));
    ck_assert(value == (double)row && derivatives[0] == value + 0.25 &&
              derivatives[1] == value + 0.5 && chunk.error_estimate == 0.125);
    held |= 1U << row;
  }
  ck_assert_uint_eq(journal.rows, (unsigned)__builtin_popcount(held));
  qv_journal_destroy(&journal);
  return held;
}

/* The rows that these bytes hold. Appending the others must then give a file that holds all. */
static unsigned rows_in(const char *bytes, size_t size) {
  qv_phrase path;
  int fd = memory_file(bytes, size, &path);
  unsigned held = held_rows(fd);
  qv_journal journal;
  qv_journal_state state;
  ck_assert(qv_journal_scan(&journal, fd, &state));
  if (state != QV_JOURNAL_SOUND) ck_assert(qv_journal_start(&journal, fd, &head));
  for (uint64_t row = 0; row < ROWS; row++)
    if (!(held >> row & 1)) append(&journal, row, 1);
  qv_journal_destroy(&journal);
  ck_assert_uint_eq(held_rows(fd), (1U << ROWS) - 1);
  close(fd);
  return held;
}

static unsigned rows_of(size_t chunk) {
  return ((1U << chunks[chunk].rows) - 1) << chunks[chunk].first;
}

static size_t end_of(size_t chunk) {
  size_t end = sizeof head;
  for (size_t i = 0; i <= chunk; i++) end += RECORD_BYTES + chunks[i].rows * ROW_BYTES;
  return end;
}

START_TEST(a_file_that_is_cut_at_any_byte_keeps_its_whole_chunks) {
  char bytes[FILE_BYTES];
  write_sample(&head, bytes);
  for (size_t size = 0; size <= FILE_BYTES; size++) {
    unsigned expected = 0;
    for (size_t i = 0; i < CHUNKS && end_of(i) <= size; i++) expected |= rows_of(i);
    ck_assert_uint_eq(rows_in(bytes, size), expected);
  }
}
END_TEST

START_TEST(damaged_results_cost_their_chunk_and_a_damaged_record_the_rest) {
  char bytes[FILE_BYTES];
  write_sample(&head, bytes);
  for (size_t at = 0; at < FILE_BYTES; at++) {
    unsigned expected = 0;
    for (size_t i = 0; i < CHUNKS && at >= sizeof head; i++) {
      size_t results = end_of(i) - chunks[i].rows * ROW_BYTES;
      if (at < results && at >= results - RECORD_BYTES) break;
      if (at < results || at >= end_of(i)) expected |= rows_of(i);
    }
    bytes[at] = (char)(bytes[at] ^ 1 << at % 8);
    ck_assert_uint_eq(rows_in(bytes, FILE_BYTES), expected);
    bytes[at] = (char)(bytes[at] ^ 1 << at % 8);
  }
}
END_TEST

START_TEST(the_chunks_of_another_run_do_not_pass_under_this_head) {
  char ours[FILE_BYTES], theirs[FILE_BYTES];
  qv_journal_head other = head;
  other.seed++;
  write_sample(&head, ours);
  write_sample(&other, theirs);
  memcpy(theirs, ours, sizeof head);
  ck_assert_uint_eq(rows_in(theirs, FILE_BYTES), 0);
}
END_TEST

static void expect_change(qv_journal_head now, const char *words) {
  qv_prose text = {0};
  ck_assert_int_eq(qv_describe_changes(&text, &head, &now, false), words != NULL);
  if (words) ck_assert_ptr_nonnull(strstr(text.text, words));
  free(text.text);
}

START_TEST(another_plan_or_device_is_a_change_but_another_limit_or_processor_is_none) {
  qv_journal_head now = head;
  now.memory_limit = 5;
  expect_change(now, NULL);
  now.plan_digest = 1;
  expect_change(now, "under --memory-limit 0");
  now.arithmetic[0] = 'x';
  expect_change(now, NULL);
  now.device = QV_DEVICE_CUDA;
  expect_change(now, "from cpu to cuda");
  now.value_bytes = 16;
  expect_change(now, "shape");
}
END_TEST

START_TEST(a_circuit_has_changed_only_if_its_sources_and_its_compiled_form_both_have) {
  qv_journal_head now = head;
  now.digests[QV_ASPECT_SOURCES][0]++;
  expect_change(now, NULL);
  now.digests[QV_ASPECT_CIRCUIT][0]++;
  expect_change(now, "the circuit");
  now.digests[QV_ASPECT_SOURCES][0]--;
  now.plan_digest++;
  expect_change(now, NULL);
}
END_TEST

TCase *journal_tests(void) {
  TCase *tests = tcase_create("journal");
  tcase_add_test(tests, a_file_that_is_cut_at_any_byte_keeps_its_whole_chunks);
  tcase_add_test(tests, damaged_results_cost_their_chunk_and_a_damaged_record_the_rest);
  tcase_add_test(tests, the_chunks_of_another_run_do_not_pass_under_this_head);
  tcase_add_test(tests, another_plan_or_device_is_a_change_but_another_limit_or_processor_is_none);
  tcase_add_test(tests, a_circuit_has_changed_only_if_its_sources_and_its_compiled_form_both_have);
  return tests;
}
