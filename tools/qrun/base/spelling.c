#include "base/spelling.h"

#include <stdint.h>
#include <utf8proc.h>

enum { MAX_LETTERS = 48 };

typedef struct word {
  int32_t letters[MAX_LETTERS];
  size_t count;
} word;

static word lower_case(const char *text) {
  word result = {0};
  while (*text && result.count < MAX_LETTERS) {
    int32_t code = 0;
    ptrdiff_t size = utf8proc_iterate((const uint8_t *)text, -1, &code);
    result.letters[result.count++] = size < 0 ? '?' : utf8proc_tolower(code);
    text += size < 0 ? 1 : size;
  }
  return result;
}

static uint8_t smaller(int a, int b) { return (uint8_t)(a < b ? a : b); }

/* The insertions, deletions, replacements and swaps of neighbours that turn one into the other. */
static size_t edit_distance(const word *a, const word *b) {
  uint8_t cost[MAX_LETTERS + 1][MAX_LETTERS + 1] = {{0}};
  for (size_t i = 0; i <= MAX_LETTERS; i++) cost[i][0] = cost[0][i] = (uint8_t)i;
  for (size_t i = 1; i <= a->count; i++) {
    for (size_t j = 1; j <= b->count; j++) {
      int32_t x = a->letters[i - 1];
      int32_t y = b->letters[j - 1];
      uint8_t best = smaller(cost[i - 1][j] + 1, cost[i][j - 1] + 1);
      best = smaller(best, cost[i - 1][j - 1] + (x != y));
      if (i > 1 && j > 1 && x == b->letters[j - 2] && y == a->letters[i - 2])
        best = smaller(best, cost[i - 2][j - 2] + 1);
      cost[i][j] = best;
    }
  }
  return cost[a->count][b->count];
}

void qv_spelling_offer(qv_spelling *spelling, const char *name) {
  word typed = lower_case(spelling->typed);
  word offered = lower_case(name);
  size_t distance = edit_distance(&typed, &offered);
  size_t longer = typed.count > offered.count ? typed.count : offered.count;
  if (3 * distance > longer || (spelling->best && distance >= spelling->best_distance)) return;
  spelling->best = name;
  spelling->best_distance = distance;
}
