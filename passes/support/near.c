#include "support/near.h"

#include "support/array.h"

enum { PAGE_ENTRIES = 64 };

struct qv_near_page {
  uint32_t entries[PAGE_ENTRIES];
};

struct qv_near_slot {
  uint64_t number; /* a page's, plus one, so that a zeroed slot is free */
  size_t page;
};

static uint64_t page_number(uint64_t number) { return (number / PAGE_ENTRIES) + 1; }

/* The page's slot, or the free one where it belongs. The first try keeps near pages near, and the
 * later ones scatter, or else two runs of pages that overlap would make one long chain. */
static struct qv_near_slot *probe(const qv_near_map *map, uint64_t number) {
  for (uint64_t at = number;; at += (number * 0x9e3779b97f4a7c15U >> 32) | 1) {
    struct qv_near_slot *slot = &map->slots[at & (map->slot_count - 1)];
    if (slot->number == number || !slot->number) return slot;
  }
}

static void grow(qv_near_map *map) {
  qv_near_map old = *map;
  map->slot_count = old.slot_count ? 2 * old.slot_count : 32;
  map->slots = qv_allocate(map->slot_count, sizeof *map->slots);
  for (size_t i = 0; i < old.slot_count; i++)
    if (old.slots[i].number) *probe(map, old.slots[i].number) = old.slots[i];
  free(old.slots);
}

uint32_t qv_near_get(const qv_near_map *map, uint64_t number) {
  if (!map->page_count) return QV_NONE;
  const struct qv_near_slot *slot = probe(map, page_number(number));
  return slot->number ? map->pages[slot->page].entries[number % PAGE_ENTRIES] : QV_NONE;
}

void qv_near_set(qv_near_map *map, uint64_t number, uint32_t index) {
  if (2 * map->page_count >= map->slot_count) grow(map);
  struct qv_near_slot *slot = probe(map, page_number(number));
  if (!slot->number) {
    *slot = (struct qv_near_slot){page_number(number), map->page_count++};
    map->pages = qv_grow_array(map->pages, &map->page_capacity, slot->page, sizeof *map->pages);
    for (size_t i = 0; i < PAGE_ENTRIES; i++) map->pages[slot->page].entries[i] = QV_NONE;
  }
  map->pages[slot->page].entries[number % PAGE_ENTRIES] = index;
}

void qv_near_clear(qv_near_map *map) {
  free(map->slots);
  free(map->pages);
  *map = (qv_near_map){0};
}
