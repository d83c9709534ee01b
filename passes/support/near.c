#include "support/near.h"

#include "support/array.h"

enum { PAGE_ENTRIES = 256 };

struct qv_near_page {
  uint32_t entries[PAGE_ENTRIES];
};

uint32_t qv_near_get(const qv_near_map *map, uint64_t number) {
  uint32_t page = qv_map_get(&map->page_by_number, qv_key_number(number / PAGE_ENTRIES));
  return page == QV_NONE ? QV_NONE : map->pages[page].entries[number % PAGE_ENTRIES];
}

void qv_near_set(qv_near_map *map, uint64_t number, uint32_t index) {
  qv_key key = qv_key_number(number / PAGE_ENTRIES);
  uint32_t page = qv_map_get(&map->page_by_number, key);
  if (page == QV_NONE) {
    page = (uint32_t)map->page_by_number.count;
    map->pages = qv_grow_array(map->pages, &map->capacity, page, sizeof *map->pages);
    for (size_t i = 0; i < PAGE_ENTRIES; i++) map->pages[page].entries[i] = QV_NONE;
    qv_map_set(&map->page_by_number, key, page);
  }
  map->pages[page].entries[number % PAGE_ENTRIES] = index;
}

void qv_near_clear(qv_near_map *map) {
  qv_map_clear(&map->page_by_number);
  free(map->pages);
  *map = (qv_near_map){0};
}
