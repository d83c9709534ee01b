#include "base/descriptor.h"
#include "base/heap.h"
#include "output/draft.h"
#include "output/likeliest.h"
#include "tests/suites.h"
#include "tests/support.h"

#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static const qv_input inputs[] = {{.name = "a"}, {.name = "w[0,1]"}};

/* The caller frees the text. */
static char *read_and_close(int fd) {
  struct stat status = {0};
  ck_assert(fd >= 0 && fstat(fd, &status) == 0);
  char *text = qv_heap_zeroed((size_t)status.st_size + 1, 1);
  ck_assert(qv_descriptor_read_at(fd, 0, text, (size_t)status.st_size));
  close(fd);
  return text;
}

static char *write_result(const qv_result_format *format, const qv_result_shape *shape,
                          const double *parameters, const double *values, size_t chunk_rows,
                          uint32_t threads) {
  qv_phrase path;
  qv_result_writer writer = {shape, memory_file("", 0, &path), threads, NULL};
  ck_assert(format->begin(&writer));
  for (size_t first = 0; first < shape->rows; first += chunk_rows) {
    qv_result_chunk chunk = {first, chunk_rows, parameters + first * shape->input_count,
                             values + first * shape->columns, NULL};
    ck_assert(format->write(&writer, &chunk));
  }
  ck_assert(format->end(&writer));
  format->destroy(writer.state);
  return read_and_close(writer.fd);
}

static qv_result_shape one_bit_shape(size_t rows, char *const *bit_names) {
  return (qv_result_shape){.inputs = inputs,
                           .input_count = 2,
                           .rows = rows,
                           .columns = 2,
                           .element_size = sizeof(double),
                           .bit_names = bit_names,
                           .bit_count = 1};
}

START_TEST(text_rows_carry_their_inputs_and_labelled_results) {
  qv_result_shape shape = one_bit_shape(2, (char *[]){"q\"0"});
  const double parameters[] = {0.1, -2, 3, 1e-7};
  const double values[] = {0.25, 0.75, 1, 0};
  char *csv = write_result(&qv_result_as_csv, &shape, parameters, values, 1, 1);
  ck_assert_str_eq(csv, "a,\"w[0,1]\",p(0),p(1)\n0.1,-2,0.25,0.75\n3,1e-07,1,0\n");
  char *json = write_result(&qv_result_as_json, &shape, parameters, values, 1, 1);
  ck_assert_str_eq(
      json, "{\"inputs\":[\"a\",\"w[0,1]\"],\"bits\":[\"q\\u00220\"],\"rows\":[\n"
            "{\"inputs\":{\"a\":0.1,\"w[0,1]\":-2},\"probabilities\":{\"0\":0.25,\"1\":0.75}},\n"
            "{\"inputs\":{\"a\":3,\"w[0,1]\":1e-07},\"probabilities\":{\"0\":1,\"1\":0}}\n]}\n");
  free(csv);
  free(json);
}
END_TEST

START_TEST(csv_from_many_threads_is_in_order_and_reads_back_exactly) {
  size_t rows = 30000;
  qv_result_shape shape = one_bit_shape(rows, (char *[]){"q"});
  double *numbers = qv_heap_zeroed(2 * rows, sizeof *numbers);
  for (size_t i = 0; i < 2 * rows; i++) numbers[i] = tan((double)i);
  char *alone = write_result(&qv_result_as_csv, &shape, numbers, numbers, 100, 1);
  char *together = write_result(&qv_result_as_csv, &shape, numbers, numbers, rows, 5);
  ck_assert(strcmp(alone, together) == 0);
  loaded back = load_table("a w[0,1]", together, 0);
  ck_assert_uint_eq(back.rows, rows);
  size_t wrong = 0;
  for (size_t i = 0; i < 2 * rows; i++) wrong += back.values[i] != numbers[i];
  ck_assert_uint_eq(wrong, 0);
  loaded_destroy(&back);
  free(together);
  free(alone);
  free(numbers);
}
END_TEST

START_TEST(the_likeliest_fall_and_rounding_does_not_reorder_equals) {
  const double values[] = {0.2, 1e-33, 0.2 + 1e-16, 0.05, 0.4, 0, 0.1, 0.05};
  qv_result_shape shape = {.rows = 1, .columns = 8, .element_size = sizeof(double)};
  qv_likeliest picked =
      qv_likeliest_pick(&shape, &(qv_result_chunk){.rows = 1, .values = values}, 0, 3);
  ck_assert_uint_eq(picked.count, 3);
  ck_assert_uint_eq(picked.outcomes[0].column, 4);
  ck_assert_uint_eq(picked.outcomes[1].column, 0);
  ck_assert_uint_eq(picked.outcomes[2].column, 2);
  ck_assert_uint_eq(picked.other_count, 3);
  ck_assert_double_eq_tol(picked.other_probability, 0.2, 1e-15);
}
END_TEST

static char folder[32];

static void enter_folder_with_old_file(void) {
  (void)snprintf(folder, sizeof folder, "/tmp/qrun-test-XXXXXX");
  ck_assert(mkdtemp(folder) && chdir(folder) == 0);
  int fd = open("out", O_WRONLY | O_CREAT, 0600);
  ck_assert(fd >= 0 && qv_descriptor_write(fd, "old", 3));
  close(fd);
}

/* Removing the folder fails if anything else is left in it. */
static void expect_only_file(const char *content) {
  struct stat status = {0};
  ck_assert(stat("out", &status) == 0);
  ck_assert_uint_eq(status.st_mode & ACCESSPERMS, 0600);
  char *text = read_and_close(open("out", O_RDONLY));
  ck_assert_str_eq(text, content);
  free(text);
  ck_assert(unlink("out") == 0 && chdir("/") == 0 && rmdir(folder) == 0);
}

static qv_draft write_draft(bool is_named) {
  qv_draft draft;
  ck_assert((is_named ? qv_draft_create_named : qv_draft_create)(&draft, "out"));
  ck_assert(qv_descriptor_write(draft.fd, "new", 3));
  return draft;
}

START_TEST(a_published_draft_replaces_the_file_and_keeps_its_mode) {
  enter_folder_with_old_file();
  qv_draft draft = write_draft(_i);
  ck_assert(qv_draft_publish(&draft));
  qv_draft_discard(&draft);
  expect_only_file("new");
}
END_TEST

START_TEST(a_discarded_draft_leaves_no_trace) {
  enter_folder_with_old_file();
  qv_draft draft = write_draft(_i);
  qv_draft_discard(&draft);
  expect_only_file("old");
}
END_TEST

START_TEST(a_named_draft_is_removed_when_the_process_is_terminated) {
  enter_folder_with_old_file();
  pid_t child = fork();
  if (child == 0) {
    (void)signal(SIGTERM, SIG_DFL);
    qv_draft draft;
    if (qv_draft_create_named(&draft, "out")) (void)raise(SIGTERM);
    _exit(0);
  }
  int status = 0;
  ck_assert_int_eq(waitpid(child, &status, 0), child);
  ck_assert(WIFSIGNALED(status) && WTERMSIG(status) == SIGTERM);
  expect_only_file("old");
}
END_TEST

TCase *output_tests(void) {
  TCase *tests = tcase_create("output");
  tcase_add_test(tests, text_rows_carry_their_inputs_and_labelled_results);
  tcase_add_test(tests, csv_from_many_threads_is_in_order_and_reads_back_exactly);
  tcase_add_test(tests, the_likeliest_fall_and_rounding_does_not_reorder_equals);
  tcase_add_loop_test(tests, a_published_draft_replaces_the_file_and_keeps_its_mode, 0, 2);
  tcase_add_loop_test(tests, a_discarded_draft_leaves_no_trace, 0, 2);
  tcase_add_test(tests, a_named_draft_is_removed_when_the_process_is_terminated);
  return tests;
}
