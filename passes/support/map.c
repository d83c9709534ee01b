#include "support/map.h"

#include "support/array.h"

struct qv_map_slot {
  uint64_t first, second;
  uint32_t tag;
  uint32_t successor; /* the index plus one, so that a zeroed slot reads as QV_NONE */
};

static uint64_t mix(uint64_t word) {
  word = (word ^ (word >> 32)) * 0x9e3779b97f4a7c15U;
  return word ^ (word >> 32);
}

/* The key's slot, or the free one where it belongs. */
static struct qv_map_slot *probe(const qv_map *map, qv_key key) {
  for (uint64_t at = mix(mix(key.first) + mix(key.second) * 3 + key.tag);; at++) {
    struct qv_map_slot *slot = &map->slots[at & (map->capacity - 1)];
    if (!slot->successor) return slot;
    if (slot->first == key.first && slot->second == key.second && slot->tag == key.tag) return slot;
  }
}

static void grow(qv_map *map) {
  qv_map old = *map;
  map->capacity = old.capacity ? 2 * old.capacity : 64;
  map->slots = qv_allocate(map->capacity, sizeof *map->slots);
  for (size_t i = 0; i < old.capacity; i++) {
    struct qv_map_slot slot = old.slots[i];
    if (slot.successor) *probe(map, (qv_key){slot.first, slot.second, slot.tag}) = slot;
  }
  free(old.slots);
}

uint32_t qv_map_get(const qv_map *map, qv_key key) {
  return map->count ? probe(map, key)->successor - 1 : QV_NONE;
}

void qv_map_set(qv_map *map, qv_key key, uint32_t index) {
  if (3 * map->count >= 2 * map->capacity) grow(map);
  struct qv_map_slot *slot = probe(map, key);
  if (!slot->successor) map->count++;
  *slot = (struct qv_map_slot){key.first, key.second, key.tag, index + 1};
}

void qv_map_clear(qv_map *map) {
  free(map->slots);
  *map = (qv_map){0};
}
