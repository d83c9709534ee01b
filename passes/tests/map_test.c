#include "support/map.h"
#include "support/near.h"
#include "tests/suites.h"

#include <math.h>

START_TEST(keys_that_differ_in_any_part_stay_apart_as_the_map_grows) {
  qv_map map = {0};
  ck_assert_uint_eq(qv_map_get(&map, qv_key_number(0)), QV_NONE);
  for (uint32_t i = 0; i < 1000; i++) qv_map_set(&map, (qv_key){i % 10, i / 10 % 10, i / 100}, i);
  for (uint32_t i = 0; i < 1000; i++)
    ck_assert_uint_eq(qv_map_get(&map, (qv_key){i % 10, i / 10 % 10, i / 100}), i);
  ck_assert_uint_eq(qv_map_get(&map, qv_key_number(10)), QV_NONE);
  qv_map_clear(&map);
}
END_TEST

START_TEST(a_double_is_keyed_by_its_bits) {
  qv_map map = {0};
  qv_map_set(&map, qv_key_double(0.0), 1);
  qv_map_set(&map, qv_key_double(NAN), 2);
  qv_map_set(&map, qv_key_double(NAN), 3);
  ck_assert_uint_eq(map.count, 2);
  ck_assert_uint_eq(qv_map_get(&map, qv_key_double(NAN)), 3);
  ck_assert_uint_eq(qv_map_get(&map, qv_key_double(-0.0)), QV_NONE);
  qv_map_clear(&map);
}
END_TEST

START_TEST(a_near_map_agrees_with_a_hash_table_on_runs_and_on_far_numbers) {
  qv_map expected = {0};
  qv_near_map map = {0};
  for (int round = 0; round < 2; round++) {
    for (uint32_t i = 0; i < 3000; i++) {
      uint64_t number = ((uint64_t)(i % 7) << 61) + ((uint64_t)i * (3 - round) % 1500);
      ck_assert_uint_eq(qv_near_get(&map, number), qv_map_get(&expected, qv_key_number(number)));
      qv_near_set(&map, number, i);
      qv_map_set(&expected, qv_key_number(number), i);
    }
  }
  qv_near_clear(&map);
  ck_assert_uint_eq(qv_near_get(&map, 0), QV_NONE);
  qv_map_clear(&expected);
}
END_TEST

TCase *map_tests(void) {
  TCase *tests = tcase_create("map");
  tcase_add_test(tests, keys_that_differ_in_any_part_stay_apart_as_the_map_grows);
  tcase_add_test(tests, a_double_is_keyed_by_its_bits);
  tcase_add_test(tests, a_near_map_agrees_with_a_hash_table_on_runs_and_on_far_numbers);
  return tests;
}
