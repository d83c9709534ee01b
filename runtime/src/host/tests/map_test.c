/* Mapped views give, bit for bit, what one run for each row gives, and touch nothing else. */
#include "circuit.h"
#include "heap_watch.h"
#include "support.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_BATCH = 3, UNTOUCHED = 0x5a };

/* A view in memory of its own. */
typedef struct array {
  qv_view view;
  int32_t axes[MAX_BATCH];
  char *memory;
  size_t bytes;
} array;

typedef struct fixture {
  qv_context *context;
  qv_executable *executable;
  size_t rank, input_count, result_count;
  array inputs[2], results[3];
  qv_work_counts counts;
} fixture;

/* With one result, that is the probabilities; with three, also the state and qubit 1's. */
static fixture create_fixture(uint32_t qubits, qv_precision precision, size_t result_count) {
  fixture f = {.context = test_context(2, 0), .result_count = result_count};
  qv_request *request;
  CHECK_OK(qv_request_create(&request));
  CHECK_OK(qv_request_set_precision(request, precision));
  /* A single row then has the bits that it has in a batch. */
  CHECK_OK(qv_request_set_batch_rows(request, UINT64_MAX));
  CHECK_OK(qv_request_add_probs(request, NULL, 0));
  if (result_count > 1) {
    CHECK_OK(qv_request_add_state(request));
    CHECK_OK(qv_request_add_probs(request, (uint32_t[]){1}, 1));
  }
  f.executable = test_executable(f.context, test_layered_program(qubits, 2), request);
  qv_request_destroy(request);
  return f;
}

static void destroy_fixture(fixture *f) {
  for (size_t i = 0; i < f->input_count; i++) free(f->inputs[i].memory);
  for (size_t i = 0; i < f->result_count; i++) free(f->results[i].memory);
  qv_executable_destroy(f->executable);
  qv_context_destroy(f->context);
}

/* With a seed, the axes lie in memory in any order, some with gaps and some backwards. */
static void allocate(array *a, uint64_t *seed) {
  qv_view *view = &a->view;
  size_t order[QV_VIEW_MAX_RANK] = {0};
  for (size_t i = 0; i < view->rank; i++) {
    size_t j = seed ? test_random(seed, i + 1) : i;
    order[i] = order[j];
    order[j] = i;
  }
  int64_t elements = 1, origin = 0;
  for (size_t i = view->rank; i-- > 0;) {
    size_t axis = order[i];
    if (seed && test_random(seed, 4) == 0) elements += 1 + (int64_t)test_random(seed, 2);
    bool backwards = seed && test_random(seed, 4) == 0;
    view->strides[axis] = backwards ? -elements : elements;
    if (backwards) origin += elements * (view->shape[axis] - 1);
    elements *= view->shape[axis];
  }
  a->bytes = (size_t)elements * qv_dtype_size(view->dtype);
  a->memory = memset(test_allocate(a->bytes + 1, 1), UNTOUCHED, a->bytes);
  view->data = a->memory + (size_t)origin * qv_dtype_size(view->dtype);
}

static array dense(qv_dtype dtype, size_t rank, const int64_t *shape, const int32_t *axes,
                   size_t batch_rank) {
  array a = {.view = {.dtype = dtype, .rank = rank}};
  memcpy(a.view.shape, shape, rank * sizeof *shape);
  memcpy(a.axes, axes, batch_rank * sizeof *axes);
  allocate(&a, NULL);
  return a;
}

static void fill_inputs(fixture *f) {
  uint64_t seed = 5;
  for (size_t i = 0; i < f->input_count; i++)
    for (size_t k = 0; k < f->inputs[i].bytes / sizeof(double); k++)
      ((double *)f->inputs[i].memory)[k] = test_uniform(&seed, -3, 3);
}

static qv_status map(fixture *f) {
  qv_mapped_view inputs[2], results[3];
  for (size_t i = 0; i < 2; i++)
    inputs[i] = (qv_mapped_view){&f->inputs[i].view, f->inputs[i].axes};
  for (size_t i = 0; i < 3; i++)
    results[i] = (qv_mapped_view){&f->results[i].view, f->results[i].axes};
  f->counts = (qv_work_counts){0};
  return qv_executable_map(f->executable, f->rank, inputs, f->input_count, results, f->result_count,
                           &f->counts);
}

/* Copies a point's elements to `out` and returns their end. With `erases`, marks them untouched. */
static char *take_row(const fixture *f, const array *a, const int64_t *point, bool erases,
                      char *out) {
  const qv_view *view = &a->view;
  size_t size = qv_dtype_size(view->dtype);
  for (int64_t element = 0;; element++) {
    int64_t rest = element, offset = 0;
    for (size_t axis = view->rank; axis-- > 0;) {
      size_t b = 0;
      while (b < f->rank && a->axes[b] != (int32_t)axis) b++;
      offset += view->strides[axis] * (b < f->rank ? point[b] : rest % view->shape[axis]);
      if (b == f->rank) rest /= view->shape[axis];
    }
    if (rest > 0) return out;
    char *at = (char *)view->data + offset * (int64_t)size;
    out = mempcpy(out, at, size);
    if (erases) memset(at, UNTOUCHED, size);
  }
}

static void check_row(fixture *f, const int64_t *point) {
  double row[TEST_PARAMETERS];
  char *end = (char *)row;
  for (size_t i = 0; i < f->input_count; i++) end = take_row(f, &f->inputs[i], point, false, end);
  static double expected[3][1 << 10], found[1 << 10];
  qv_slice slices[3];
  for (size_t i = 0; i < f->result_count; i++)
    slices[i] = (qv_slice){expected[i], 1, qv_executable_result_columns(f->executable, i), 0};
  CHECK_OK(qv_executable_run(f->executable, &(qv_table){row, 1, TEST_PARAMETERS, 0, 1}, 1, slices,
                             f->result_count));
  for (size_t i = 0; i < f->result_count; i++) {
    end = take_row(f, &f->results[i], point, true, (char *)found);
    CHECK(memcmp((char *)found, (char *)expected[i], (size_t)(end - (char *)found)) == 0,
          "result %zu differs", i);
  }
}

static void map_and_check(fixture *f) {
  fill_inputs(f);
  CHECK_OK(map(f));
  const array *first = &f->results[0];
  for (int64_t row = 0, rest = 0; rest == 0; row++) {
    int64_t point[MAX_BATCH] = {0};
    rest = row;
    for (size_t b = f->rank; b-- > 0; rest /= first->view.shape[first->axes[b]])
      point[b] = rest % first->view.shape[first->axes[b]];
    if (rest == 0) check_row(f, point);
  }
  for (size_t i = 0; i < f->result_count; i++)
    for (size_t k = 0; k < f->results[i].bytes; k++)
      CHECK(f->results[i].memory[k] == UNTOUCHED, "byte %zu around result %zu was written", k, i);
}

/* A row has the shape (height, width), and the batch's axes stand anywhere around it. */
static array random_array(uint64_t *seed, const fixture *f, const int64_t *batch, qv_dtype dtype,
                          int64_t height, int64_t width, bool is_input) {
  array a = {.view = {.dtype = dtype, .rank = 2, .shape = {height, width}}};
  bool is_tidy = test_random(seed, 3) == 0;
  for (size_t b = 0; b < f->rank; b++) {
    a.axes[b] = -1;
    if (is_input && test_random(seed, 3) == 0) continue;
    size_t at = is_tidy ? a.view.rank - 2 : test_random(seed, a.view.rank + 1);
    memmove(a.view.shape + at + 1, a.view.shape + at, (a.view.rank++ - at) * sizeof(int64_t));
    a.view.shape[at] = batch[b];
    for (size_t c = 0; c < b; c++) a.axes[c] += a.axes[c] >= (int32_t)at;
    a.axes[b] = (int32_t)at;
  }
  allocate(&a, is_tidy ? NULL : seed);
  return a;
}

START_TEST(any_layout_gives_the_rows_of_single_runs) {
  for (uint64_t trial = 0; trial < 60; trial++) {
    uint64_t seed = 1000 * (uint64_t)_i + trial;
    bool single = _i % 2;
    fixture f = create_fixture(5, single ? QV_PRECISION_F32 : QV_PRECISION_F64, _i < 2 ? 1 : 3);
    f.rank = test_random(&seed, MAX_BATCH + 1);
    int64_t batch[MAX_BATCH] = {0};
    for (size_t b = 0; b < f.rank; b++)
      batch[b] = 1 + (int64_t)test_random(&seed, f.rank == 1 ? 40 : 5);
    f.input_count = 2;
    bool is_complex = test_random(&seed, 2);
    f.inputs[0] = is_complex ? random_array(&seed, &f, batch, QV_DTYPE_COMPLEX128, 2, 1, true)
                             : random_array(&seed, &f, batch, QV_DTYPE_FLOAT64, 2, 2, true);
    f.inputs[1] = random_array(&seed, &f, batch, QV_DTYPE_FLOAT64, 1, 2, true);
    qv_dtype real = single ? QV_DTYPE_FLOAT32 : QV_DTYPE_FLOAT64;
    f.results[0] = random_array(&seed, &f, batch, real, 4, 8, false);
    if (f.result_count > 1) {
      qv_dtype pair = single ? QV_DTYPE_COMPLEX64 : QV_DTYPE_COMPLEX128;
      f.results[1] = random_array(&seed, &f, batch, pair, 1, 32, false);
      f.results[2] = random_array(&seed, &f, batch, real, 2, 1, false);
    }
    map_and_check(&f);
    destroy_fixture(&f);
  }
}
END_TEST

#define SHAPE(...) ((const int64_t[]){__VA_ARGS__})
#define AXES(...) ((const int32_t[]){__VA_ARGS__})

/* One input follows each axis of the batch, as in a kernel matrix. */
static fixture create_grid(uint32_t qubits, int64_t outer, int64_t inner) {
  fixture f = create_fixture(qubits, QV_PRECISION_F64, 1);
  f.rank = f.input_count = 2;
  f.inputs[0] = dense(QV_DTYPE_FLOAT64, 2, SHAPE(outer, 3), AXES(0, -1), 2);
  f.inputs[1] = dense(QV_DTYPE_FLOAT64, 2, SHAPE(inner, 3), AXES(-1, 0), 2);
  f.results[0] = dense(QV_DTYPE_FLOAT64, 3, SHAPE(outer, inner, 1 << qubits), AXES(0, 1), 2);
  return f;
}

static fixture create_transposed(uint32_t qubits, int64_t rows) {
  fixture f = create_fixture(qubits, QV_PRECISION_F64, 1);
  f.rank = f.input_count = 1;
  f.inputs[0] = dense(QV_DTYPE_FLOAT64, 2, SHAPE(TEST_PARAMETERS, rows), AXES(1), 1);
  f.results[0] = dense(QV_DTYPE_FLOAT64, 2, SHAPE(1 << qubits, rows), AXES(1), 1);
  return f;
}

static void check_counts(const fixture *f, uint64_t runs, uint64_t copies, uint64_t bytes_copied) {
  ck_assert_uint_eq(f->counts.runs, runs);
  ck_assert_uint_eq(f->counts.copies, copies);
  ck_assert_uint_eq(f->counts.bytes_copied, bytes_copied);
  ck_assert_uint_eq(f->counts.allocations, 0);
}

START_TEST(nested_dense_axes_are_one_run_in_place) {
  fixture f = create_fixture(4, QV_PRECISION_F64, 1);
  f.rank = 3;
  f.input_count = 2;
  f.inputs[0] = dense(QV_DTYPE_FLOAT64, 5, SHAPE(3, 1, 7, 2, 2), AXES(0, 1, 2), 3);
  f.inputs[1] = dense(QV_DTYPE_COMPLEX128, 0, SHAPE(0), AXES(-1, -1, -1), 3);
  f.results[0] = dense(QV_DTYPE_FLOAT64, 4, SHAPE(3, 1, 7, 16), AXES(0, 1, 2), 3);
  map_and_check(&f);
  size_t calls = test_heap.calls;
  CHECK_OK(map(&f));
  CHECK(test_heap.calls == calls, "a warm call allocated");
  check_counts(&f, 1, 0, 0);
  destroy_fixture(&f);
}
END_TEST

START_TEST(a_small_grid_is_one_run_that_copies_only_its_inputs) {
  fixture f = create_grid(4, 9, 7);
  map_and_check(&f);
  check_counts(&f, 1, 2, sizeof(double) * 63 * TEST_PARAMETERS);
  destroy_fixture(&f);
}
END_TEST

START_TEST(a_large_grid_is_a_run_for_each_long_line) {
  fixture f = _i ? create_grid(8, 600, 2) : create_grid(8, 2, 600);
  map_and_check(&f);
  check_counts(&f, 2, 0, 0);
  destroy_fixture(&f);
}
END_TEST

START_TEST(a_transposed_result_passes_once_through_a_small_buffer) {
  fixture f = create_transposed(9, 1001);
  map_and_check(&f);
  ck_assert_uint_eq(f.counts.bytes_copied, f.results[0].bytes);
  ck_assert_uint_eq(f.counts.allocations, 1);
  ck_assert_uint_lt(f.counts.bytes_allocated, f.results[0].bytes / 3);
  ck_assert(f.counts.runs > 1 && f.counts.runs < 6);
  test_heap.failing_call = test_heap.calls + 1;
  CHECK_FAILS(map(&f), QV_CODE_OUT_OF_MEMORY, "rows to rearrange");
  destroy_fixture(&f);
}
END_TEST

START_TEST(an_error_names_the_point_in_row_major_order) {
  fixture f = _i == 3 ? create_transposed(9, 1001)
                      : create_grid(8, SHAPE(5, 3, 600)[_i], SHAPE(7, 600, 3)[_i]);
  fill_inputs(&f);
  /* The last row of the first input. */
  ((double *)(f.inputs[0].memory + f.inputs[0].bytes))[-1] = NAN;
  if (_i == 3) ((double *)f.inputs[0].memory)[1000] = NAN;
  qv_status status = map(&f);
  ck_assert_int_eq(qv_status_row(status), SHAPE(28, 1200, 1797, 1000)[_i]);
  CHECK_FAILS(status, QV_CODE_NON_FINITE, "not a number");
  destroy_fixture(&f);
}
END_TEST

START_TEST(an_empty_batch_runs_nothing) {
  fixture f = create_grid(2, 3, 0);
  f.inputs[1].view.data = f.results[0].view.data = NULL;
  CHECK_OK(map(&f));
  ck_assert_uint_eq(f.counts.runs, 0);
  destroy_fixture(&f);
}
END_TEST

START_TEST(there_may_be_any_number_of_inputs) {
  enum { COUNT = 300 };
  qv_program *program;
  CHECK_OK(qv_program_create(1, 0, COUNT, &program));
  static qv_view views[COUNT];
  double angles[COUNT], total = 0, probs[2];
  qv_mapped_view inputs[COUNT];
  for (uint32_t i = 0; i < COUNT; i++) {
    CHECK_OK(test_rotate(program, QV_GATE_RY, 0, test_parameter(program, i), (qv_location){0}));
    total += angles[i] = 1.0 / (i + 1);
    views[i] = (qv_view){.data = &angles[i]};
    inputs[i] = (qv_mapped_view){.view = &views[i]};
  }
  qv_context *context = test_context(1, 0);
  qv_executable *executable = test_executable(context, program, NULL);
  qv_view out = {.data = probs, .rank = 1, .shape = {2}, .strides = {1}};
  CHECK_OK(
      qv_executable_map(executable, 0, inputs, COUNT, &(qv_mapped_view){.view = &out}, 1, NULL));
  ck_assert_double_eq_tol(probs[1], pow(sin(total / 2), 2), 1e-12);
  qv_executable_destroy(executable);
  qv_context_destroy(context);
}
END_TEST

#define CHECK_REFUSED(field, value, words)                                                         \
  do {                                                                                             \
    fixture changed = f;                                                                           \
    changed.field = (value);                                                                       \
    CHECK_FAILS(map(&changed), QV_CODE_INVALID_ARGUMENT, words);                                   \
  } while (0)

START_TEST(a_view_that_does_not_suit_is_named) {
  fixture f = create_grid(2, 3, 5);
  CHECK_REFUSED(rank, 33, "a batch has at most 32 axes");
  CHECK_REFUSED(result_count, 0, "the circuit has 1 result(s), and there are views for 0");
  CHECK_REFUSED(input_count, 1, "has 3 real numbers, and the circuit takes 6");
  CHECK_REFUSED(inputs[1].view.dtype, QV_DTYPE_INT64, "input 1 is int64, and must be float64 or");
  CHECK_REFUSED(inputs[1].view.dtype, QV_DTYPE_COUNT, "input 1 has the unknown type");
  CHECK_REFUSED(inputs[1].view.shape[0], 4, "extent 5 in result 0, and 4 in input 1");
  CHECK_REFUSED(inputs[1].view.shape[0], -4, "negative extent -4");
  CHECK_REFUSED(inputs[1].view.shape[0], INT64_MAX, "too many elements");
  CHECK_REFUSED(inputs[1].view.strides[0], INT64_MIN, "beyond the address space");
  CHECK_REFUSED(inputs[1].view.rank, 33, "input 1 has 33 axes");
  CHECK_REFUSED(inputs[0].view.data, NULL, "the data of input 0 is NULL");
  CHECK_REFUSED(inputs[0].axes[1], 2, "along axis 2 of input 0, which has 2 axes");
  CHECK_REFUSED(inputs[0].axes[1], 0, "two axes of the batch run along axis 0 of input 0");
  CHECK_REFUSED(results[0].axes[1], -1, "along axis -1 of result 0");
  CHECK_REFUSED(results[0].view.dtype, QV_DTYPE_FLOAT32,
                "result 0 is float32, and must be float64");
  CHECK_REFUSED(results[0].view.shape[2], 3, "room for 3 real numbers, and the circuit gives 4");
  CHECK_REFUSED(results[0].view.strides[0], 0, "the elements of result 0 overlap");
  destroy_fixture(&f);
}
END_TEST

START_TEST(a_dense_view_has_row_major_strides_and_a_size_that_fits) {
  qv_view view = {.dtype = QV_DTYPE_COMPLEX64, .rank = 3, .shape = {2, 3, 5}};
  size_t bytes = 0;
  ck_assert(qv_view_make_dense(&view, &bytes) && bytes == 240);
  ck_assert(view.strides[0] == 15 && view.strides[1] == 5 && view.strides[2] == 1);
  view.shape[1] = 0;
  ck_assert(qv_view_make_dense(&view, &bytes) && bytes == 0);
  view.shape[1] = INT64_C(1) << 58;
  ck_assert(!qv_view_make_dense(&view, &bytes));
  ck_assert(!qv_dtype_name(QV_DTYPE_COUNT) && !qv_dtype_size(QV_DTYPE_COUNT));
}
END_TEST

void test_register(TCase *tests) {
  tcase_add_loop_test(tests, any_layout_gives_the_rows_of_single_runs, 0, 4);
  tcase_add_test(tests, nested_dense_axes_are_one_run_in_place);
  tcase_add_test(tests, a_small_grid_is_one_run_that_copies_only_its_inputs);
  tcase_add_loop_test(tests, a_large_grid_is_a_run_for_each_long_line, 0, 2);
  tcase_add_test(tests, a_transposed_result_passes_once_through_a_small_buffer);
  tcase_add_loop_test(tests, an_error_names_the_point_in_row_major_order, 0, 4);
  tcase_add_test(tests, an_empty_batch_runs_nothing);
  tcase_add_test(tests, there_may_be_any_number_of_inputs);
  tcase_add_test(tests, a_view_that_does_not_suit_is_named);
  tcase_add_test(tests, a_dense_view_has_row_major_strides_and_a_size_that_fits);
}
