#include "pieces/depot.h"

#include "base/array.h"

#include <string.h>

enum { LINE = 64 };

uint64_t qv_depot_bytes(qv_depot_shape shape, uint64_t pages) {
  return 2 * shape.parcels * sizeof(qv_shelf) + LINE +
         pages * (sizeof(uint32_t) + ((uint64_t)1 << shape.page_bits));
}

void qv_depot_open(qv_depot *depot, qv_depot_shape shape, char *memory, uint64_t bytes) {
  uint64_t tables = qv_depot_bytes(shape, 0), page = qv_depot_bytes(shape, 1) - tables;
  depot->shape = shape;
  depot->due = memset(memory, 0, tables);
  depot->coming = depot->due + shape.parcels;
  depot->page_count = (uint32_t)QV_MIN((bytes - tables) / page, UINT32_MAX);
  depot->links = (uint32_t *)(depot->coming + shape.parcels);
  depot->pages = (char *)(depot->links + depot->page_count);
  depot->pages += -(uintptr_t)depot->pages % LINE;
  depot->touched = depot->free_count = 0;
}

static uint32_t count_pages(const qv_depot *depot, size_t bytes) {
  return (uint32_t)(((bytes - 1) >> depot->shape.page_bits) + 1);
}

static char *page_at(const qv_depot *depot, uint32_t page) {
  return depot->pages + ((size_t)page << depot->shape.page_bits);
}

static bool claim(qv_depot *depot, uint32_t count, uint32_t *out_first) {
  pthread_mutex_lock(&depot->lock);
  bool has_room = count <= (uint64_t)depot->free_count + (depot->page_count - depot->touched);
  for (uint32_t *link = out_first; has_room && count > 0; count--, link = &depot->links[*link]) {
    if (depot->free_count == 0) {
      *link = depot->touched++;
      continue;
    }
    *link = depot->first_free;
    depot->first_free = depot->links[*link];
    depot->free_count--;
  }
  pthread_mutex_unlock(&depot->lock);
  return has_room;
}

bool qv_depot_put(qv_depot *depot, uint64_t number, const char *data, size_t bytes) {
  uint32_t page = 0;
  if (!claim(depot, count_pages(depot, bytes), &page)) return false;
  depot->coming[number] = (qv_shelf){page, (uint32_t)bytes};
  size_t page_bytes = (size_t)1 << depot->shape.page_bits;
  for (; bytes > page_bytes; bytes -= page_bytes, data += page_bytes, page = depot->links[page])
    memcpy(page_at(depot, page), data, page_bytes);
  memcpy(page_at(depot, page), data, bytes);
  return true;
}

size_t qv_depot_take(qv_depot *depot, uint64_t number, char *out_data) {
  qv_shelf shelf = depot->due[number];
  if (shelf.bytes == 0) return 0;
  depot->due[number].bytes = 0;
  size_t page_bytes = (size_t)1 << depot->shape.page_bits, done = 0;
  uint32_t page = shelf.first_page;
  for (; shelf.bytes - done > page_bytes; done += page_bytes, page = depot->links[page])
    if (out_data) memcpy(out_data + done, page_at(depot, page), page_bytes);
  if (out_data) memcpy(out_data + done, page_at(depot, page), shelf.bytes - done);
  pthread_mutex_lock(&depot->lock);
  depot->links[page] = depot->first_free;
  depot->first_free = shelf.first_page;
  depot->free_count += count_pages(depot, shelf.bytes);
  pthread_mutex_unlock(&depot->lock);
  return shelf.bytes;
}

bool qv_depot_lacks(const qv_depot *depot, uint64_t first, uint64_t count) {
  for (uint64_t i = first; i < first + count; i++)
    if (depot->due[i].bytes) return false;
  return true;
}

void qv_depot_turn(qv_depot *depot) {
  qv_shelf *emptied = depot->due;
  depot->due = depot->coming;
  depot->coming = emptied;
}
