/* The generator behind shots. */
#include "shots/random.h"
#include "support.h"

/* From the file kat_vectors of Random123. */
START_TEST(philox_gives_the_published_answers) {
  const struct {
    uint64_t key, counter_low, counter_high, low, high;
  } cases[] = {
      {0, 0, 0, 0xe169c58d6627e8d5, 0x9b00dbd8bc57ac4c},
      {UINT64_MAX, UINT64_MAX, UINT64_MAX, 0x41c83b0e408f276d, 0x6d5451fda20bc7c6},
      {0x299f31d0a4093822, 0x85a308d3243f6a88, 0x0370734413198a2e, 0x94fdccebd16cfe09,
       0x24126ea15001e420},
  };
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    qv_random_bits bits = qv_philox(cases[i].key, cases[i].counter_low, cases[i].counter_high);
    ck_assert_uint_eq(bits.low, cases[i].low);
    ck_assert_uint_eq(bits.high, cases[i].high);
  }
}
END_TEST

START_TEST(a_uniform_number_is_neither_0_nor_1) {
  ck_assert(qv_uniform_from(0) == 0x1p-53);
  ck_assert(qv_uniform_from(UINT64_MAX) == 1 - 0x1p-53);
}
END_TEST

void test_register(TCase *tests) {
  tcase_add_test(tests, philox_gives_the_published_answers);
  tcase_add_test(tests, a_uniform_number_is_neither_0_nor_1);
}
