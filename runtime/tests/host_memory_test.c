/* Which addresses are known to be the host's without asking the system. */
#include "auto/auto.h"
#include "support.h"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MANY_CALLS = 1000 };

static bool is_known_in_the_end(const void *data) {
  for (int i = 0; i < MANY_CALLS; i++)
    if (qv_is_plainly_on_host(data)) return true;
  return false;
}

START_TEST(variables_and_the_heap_below_the_break_are_known) {
  static double fixed[4];
  ck_assert(qv_is_plainly_on_host(fixed));
  char *heap = sbrk(64);
  ck_assert(qv_is_plainly_on_host(heap));
  ck_assert(!is_known_in_the_end(heap + 64));
  ck_assert(is_known_in_the_end(__builtin_frame_address(0)));
}
END_TEST

static void *look_from_a_thread(void *mapped) {
  return is_known_in_the_end(__builtin_frame_address(0)) && !is_known_in_the_end(mapped) ? mapped
                                                                                         : NULL;
}

/* As the driver maps a GPU's memory. A later thread's stack lies just below it. */
START_TEST(a_mapping_is_left_to_the_system) {
  void *mapped = mmap(NULL, 1 << 24, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), *seen = NULL;
  ck_assert(!is_known_in_the_end(mapped));
  ck_assert(!is_known_in_the_end(NULL));
  pthread_t thread;
  ck_assert_int_eq(pthread_create(&thread, NULL, look_from_a_thread, mapped), 0);
  pthread_join(thread, &seen);
  ck_assert_ptr_eq(seen, mapped);
  munmap(mapped, 1 << 24);
}
END_TEST

void test_register(TCase *tests) {
  tcase_add_test(tests, variables_and_the_heap_below_the_break_are_known);
  tcase_add_test(tests, a_mapping_is_left_to_the_system);
}
