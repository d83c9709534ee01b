#include "support/names.h"

#include "support/report.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_SUGGESTION = 40 };

/* FNV-1a, folded because the table takes the low bits. */
static uint64_t hash_text(const char *text, size_t length) {
  uint64_t hash = 0xCBF29CE484222325;
  for (size_t i = 0; i < length; i++) hash = (hash ^ (unsigned char)text[i]) * 0x100000001B3;
  return hash ^ hash >> 32;
}

static void grow_table(qv_qasm_unit *unit) {
  size_t capacity = unit->name_capacity ? 2 * unit->name_capacity : 512;
  qv_qasm_name **table = calloc(capacity, sizeof(qv_qasm_name *));
  if (!table) qv_qasm_fail(unit, unit->statement, "out of memory");
  for (size_t i = 0; i < unit->name_capacity; i++) {
    if (!unit->names[i]) continue;
    size_t slot = unit->names[i]->hash & (capacity - 1);
    while (table[slot]) slot = (slot + 1) & (capacity - 1);
    table[slot] = unit->names[i];
  }
  free(unit->names);
  unit->names = table;
  unit->name_capacity = capacity;
}

qv_qasm_name *qv_qasm_intern(qv_qasm_unit *unit, const char *text, size_t length) {
  if (2 * unit->name_count >= unit->name_capacity) grow_table(unit);
  uint64_t hash = hash_text(text, length);
  size_t mask = unit->name_capacity - 1;
  size_t slot = hash & mask;
  for (; unit->names[slot]; slot = (slot + 1) & mask) {
    qv_qasm_name *name = unit->names[slot];
    if (name->hash == hash && name->length == length && memcmp(name->text, text, length) == 0)
      return name;
  }
  qv_qasm_name *name = qv_qasm_allocate(unit, &unit->lasting, 1, sizeof *name + length + 1);
  name->hash = hash;
  name->length = length;
  memcpy(name->text, text, length);
  unit->name_count++;
  unit->names[slot] = name;
  return name;
}

qv_qasm_name *qv_qasm_intern_string(qv_qasm_unit *unit, const char *text) {
  return qv_qasm_intern(unit, text, strlen(text));
}

static bool same_letter(char a, char b) {
  return tolower((unsigned char)a) == tolower((unsigned char)b);
}
static size_t smaller(size_t a, size_t b) { return a < b ? a : b; }

/* Insertions, deletions, changes and swaps of neighbours. Case is free. */
static size_t edit_distance(const qv_qasm_name *a, const qv_qasm_name *b) {
  size_t cost[LONGEST_SUGGESTION + 1][LONGEST_SUGGESTION + 1];
  for (size_t i = 0; i <= a->length; i++) {
    for (size_t j = 0; j <= b->length; j++) {
      if (i == 0 || j == 0) {
        cost[i][j] = i + j;
        continue;
      }
      size_t best = smaller(cost[i - 1][j], cost[i][j - 1]) + 1;
      best = smaller(best, cost[i - 1][j - 1] + !same_letter(a->text[i - 1], b->text[j - 1]));
      if (i > 1 && j > 1 && a->text[i - 1] == b->text[j - 2] && a->text[i - 2] == b->text[j - 1])
        best = smaller(best, cost[i - 2][j - 2] + 1);
      cost[i][j] = best;
    }
  }
  return cost[a->length][b->length];
}

const qv_qasm_name *qv_qasm_closest_name(const qv_qasm_unit *unit, const qv_qasm_name *name,
                                         bool (*fits)(const qv_qasm_name *)) {
  if (name->length > LONGEST_SUGGESTION) return NULL;
  const qv_qasm_name *best = NULL;
  /* In half edits: a first letter that differs costs one more, since people seldom get it wrong. */
  size_t best_distance = 2 * smaller(name->length / 3, 3) + 1;
  for (size_t i = 0; i < unit->name_capacity; i++) {
    const qv_qasm_name *other = unit->names[i];
    if (!other || other == name || other->length > LONGEST_SUGGESTION || !fits(other)) continue;
    size_t distance = 2 * edit_distance(name, other) + !same_letter(name->text[0], other->text[0]);
    if (distance > best_distance) continue;
    if (best && distance == best_distance && strcmp(other->text, best->text) > 0) continue;
    best = other;
    best_distance = distance;
  }
  return best;
}

const char *qv_qasm_suggest(qv_qasm_unit *unit, const qv_qasm_name *name,
                            bool (*fits)(const qv_qasm_name *)) {
  const qv_qasm_name *best = qv_qasm_closest_name(unit, name, fits);
  return best ? qv_qasm_format(unit, "; did you mean '%s'?", best->text) : "";
}
