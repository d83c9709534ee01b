#include "flags/values.h"
#include "tests/suites.h"

#include <math.h>
#include <stdlib.h>

static const struct {
  const char *text;
  uint64_t bytes; /* 0 if it is no size */
} sizes[] = {{"4096", 4096},
             {"8G", 8ULL << 30},
             {"512m", 512 << 20},
             {"1.5GiB", 3ULL << 29},
             {"2 KB", 2048},
             {"1e6", 1000000},
             {"0", 0},
             {"-1G", 0},
             {"8X", 0},
             {"G", 0},
             {"1e30", 0},
             {"nan", 0}};

START_TEST(a_size_counts_in_powers_of_1024) {
  uint64_t bytes = 0;
  ck_assert((qv_flag_parse_size(sizes[_i].text, &bytes) == NULL) == (sizes[_i].bytes != 0));
  ck_assert_uint_eq(bytes, sizes[_i].bytes);
}
END_TEST

START_TEST(a_sweep_ends_exactly_on_its_stop) {
  qv_source_flag flag;
  ck_assert_ptr_null(qv_flag_parse_sweep("θ[0] = -0.1 : pi : 50", &flag));
  ck_assert_str_eq(flag.name, "θ[0]");
  ck_assert_uint_eq(flag.sweep.count, 50);
  ck_assert_double_eq(qv_sweep_value(&flag.sweep, 0), -0.1);
  ck_assert_double_eq_tol(qv_sweep_value(&flag.sweep, 7), -0.1 + (M_PI + 0.1) / 7, 1e-15);
  ck_assert_double_eq(qv_sweep_value(&flag.sweep, 49), M_PI);
  qv_source_flag_destroy(&flag);
}
END_TEST

static const char *const bad_sweeps[] = {"a",      "=0:1:2",  "a=0:1",    "a=0:1:2:3", "a=x:1:2",
                                         "a=0::2", "a=0:1:0", "a=0:1:-2", "a=0:1:0.1", "a=0:1:"};

START_TEST(a_malformed_sweep_is_refused) {
  qv_source_flag flag;
  ck_assert_ptr_nonnull(qv_flag_parse_sweep(bad_sweeps[_i], &flag));
  qv_source_flag_destroy(&flag);
}
END_TEST

START_TEST(qubits_keep_their_order) {
  uint32_t *qubits = NULL;
  size_t count = 0;
  ck_assert_ptr_null(qv_flag_parse_qubits("5, $90,0", &qubits, &count));
  ck_assert_uint_eq(count, 3);
  ck_assert_mem_eq(qubits, ((uint32_t[]){5, 90, 0}), 3 * sizeof *qubits);
  free(qubits);
}
END_TEST

static const char *const bad_qubits[] = {"", "0,", "0,0", "-1", "1.5", "q[0]", "4294967296"};

START_TEST(a_malformed_list_of_qubits_is_refused) {
  uint32_t *qubits = NULL;
  size_t count = 0;
  ck_assert_ptr_nonnull(qv_flag_parse_qubits(bad_qubits[_i], &qubits, &count));
  free(qubits);
}
END_TEST

START_TEST(an_outcome_may_have_spaces_between_its_registers) {
  char *bits = NULL;
  ck_assert_ptr_null(qv_flag_parse_outcome("01 110", &bits));
  ck_assert_str_eq(bits, "01110");
  free(bits);
}
END_TEST

static const struct {
  const char *text;
  bool is_valid;
  qv_device device;
  uint64_t gpus;
} devices[] = {{"auto", true, QV_DEVICE_AUTO, 0},
               {"CPU", true, QV_DEVICE_CPU, 0},
               {"cuda", true, QV_DEVICE_CUDA, 0},
               {"cuda:63", true, QV_DEVICE_CUDA, 1ULL << 63},
               {"cuda:2, 0", true, QV_DEVICE_CUDA, 5},
               {"cuda:0,cuda:1", true, QV_DEVICE_CUDA, 3},
               {"cuda:all", true, QV_DEVICE_CUDA, QV_ALL_GPUS},
               {.text = "cuda:64"},
               {.text = "cuda:-1"},
               {.text = "cuda:0,"},
               {.text = "cuda0"},
               {.text = "cpu:0"}};

START_TEST(a_device_may_list_its_gpus) {
  qv_device device;
  uint64_t gpus = 8; /* of an earlier --device */
  bool is_valid = !qv_flag_parse_device(devices[_i].text, &device, &gpus);
  ck_assert(is_valid == devices[_i].is_valid);
  ck_assert(!is_valid || (device == devices[_i].device && gpus == devices[_i].gpus));
}
END_TEST

TCase *flags_tests(void) {
  TCase *tests = tcase_create("flags");
  tcase_add_loop_test(tests, a_size_counts_in_powers_of_1024, 0, COUNT_OF(sizes));
  tcase_add_test(tests, a_sweep_ends_exactly_on_its_stop);
  tcase_add_loop_test(tests, a_malformed_sweep_is_refused, 0, COUNT_OF(bad_sweeps));
  tcase_add_test(tests, qubits_keep_their_order);
  tcase_add_loop_test(tests, a_malformed_list_of_qubits_is_refused, 0, COUNT_OF(bad_qubits));
  tcase_add_test(tests, an_outcome_may_have_spaces_between_its_registers);
  tcase_add_loop_test(tests, a_device_may_list_its_gpus, 0, COUNT_OF(devices));
  return tests;
}
