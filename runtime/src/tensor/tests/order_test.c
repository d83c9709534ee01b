/* The search for an order, on outlines that would make it slow. Its effort is counted. */
#include "support.h"
#include "tensor/order/search.h"
#include "tensor/order/web.h"

static qv_outline_tensor pair_of(qv_arena *arena, qv_index a, qv_index b) {
  qv_index *indices = QV_NEW(arena, qv_index, 2);
  indices[0] = a;
  indices[1] = b;
  return (qv_outline_tensor){indices, 2, false};
}

/* Each spoke's index shares a tensor with each hub's. */
static qv_outline wheel(qv_arena *arena, uint32_t hubs, uint32_t spokes) {
  qv_outline_tensor *tensors = QV_NEW(arena, qv_outline_tensor, (size_t)hubs * spokes);
  for (uint32_t i = 0; i < hubs * spokes; i++)
    tensors[i] = pair_of(arena, i % hubs, hubs + i / hubs);
  return (qv_outline){tensors, hubs * spokes, hubs + spokes, NULL, 0};
}

static void release(qv_search *search, qv_searcher *searcher) {
  qv_arena_release(search->arena);
  qv_arena_release(&searcher->kept);
  qv_arena_release(&searcher->brief);
}

static double effort_for_a_wheel(uint32_t spokes) {
  enum { HUBS = 3 };
  qv_arena arena = {0};
  qv_search search = {.arena = &arena};
  qv_searcher searcher = {0};
  qv_outline outline = wheel(&arena, HUBS, spokes);
  const qv_puzzle *puzzle = qv_search_add(&search, &searcher, &outline);
  ck_assert_uint_le(puzzle->best.width, HUBS + 1);
  /* Every index is summed, and so has lost all of its holders. */
  qv_web web = qv_web_replay(&arena, &puzzle->core.outline, &puzzle->best);
  ck_assert_uint_eq(web.tensors[web.tensor_count - 1].rank, 0);
  release(&search, &searcher);
  return searcher.effort;
}

START_TEST(indices_on_thousands_of_tensors_take_a_linear_effort) {
  ck_assert_double_lt(effort_for_a_wheel(4000), 5 * effort_for_a_wheel(1000));
}
END_TEST

START_TEST(many_wide_networks_are_hopeless_where_one_is_not) {
  qv_arena arena = {0};
  qv_search search = {.arena = &arena, .seconds = 0.01, .ceiling = 0x1p20};
  qv_searcher searcher = {0};
  qv_outline outline = wheel(&arena, 20, 20);
  for (bool despairs = false; !despairs && search.puzzles.count < 100;) {
    qv_puzzle *puzzle = qv_search_add(&search, &searcher, &outline);
    puzzle->uses = 1;
    despairs = qv_search_despairs_of(&search, puzzle);
  }
  ck_assert_uint_gt(search.puzzles.count, 1);
  ck_assert_uint_lt(search.puzzles.count, 100);
  release(&search, &searcher);
}
END_TEST

void test_register(TCase *tests) {
  tcase_add_test(tests, indices_on_thousands_of_tensors_take_a_linear_effort);
  tcase_add_test(tests, many_wide_networks_are_hopeless_where_one_is_not);
}
