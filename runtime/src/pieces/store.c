#include "pieces/store.h"

#include "base/array.h"

#include <string.h>

enum { LINE = 64 };

uint64_t qv_store_bytes(qv_store_shape shape, uint64_t pages) {
  return 2 * shape.parcels * sizeof(qv_shelf) + LINE +
         pages * (sizeof(uint32_t) + ((uint64_t)1 << shape.page_bits));
}

void qv_store_open(qv_store *store, qv_store_shape shape, char *memory, uint64_t bytes) {
  uint64_t tables = qv_store_bytes(shape, 0), page = qv_store_bytes(shape, 1) - tables;
  store->shape = shape;
  store->due = memset(memory, 0, tables);
  store->coming = store->due + shape.parcels;
  store->page_count = (uint32_t)QV_MIN((bytes - tables) / page, UINT32_MAX);
  store->links = (uint32_t *)(store->coming + shape.parcels);
  store->pages = (char *)(store->links + store->page_count);
  store->pages += -(uintptr_t)store->pages % LINE;
  store->touched = store->free_count = 0;
}

static uint32_t count_pages(const qv_store *store, size_t bytes) {
  return (uint32_t)(((bytes - 1) >> store->shape.page_bits) + 1);
}

static char *page_at(const qv_store *store, uint32_t page) {
  return store->pages + ((size_t)page << store->shape.page_bits);
}

static bool claim(qv_store *store, uint32_t count, uint32_t *out_first) {
  pthread_mutex_lock(&store->lock);
  bool has_room = count <= (uint64_t)store->free_count + (store->page_count - store->touched);
  for (uint32_t *link = out_first; has_room && count > 0; count--, link = &store->links[*link]) {
    if (store->free_count == 0) {
      *link = store->touched++;
      continue;
    }
    *link = store->first_free;
    store->first_free = store->links[*link];
    store->free_count--;
  }
  pthread_mutex_unlock(&store->lock);
  return has_room;
}

bool qv_store_put(qv_store *store, uint64_t number, const char *data, size_t bytes) {
  uint32_t page;
  if (!claim(store, count_pages(store, bytes), &page)) return false;
  store->coming[number] = (qv_shelf){page, (uint32_t)bytes};
  size_t page_bytes = (size_t)1 << store->shape.page_bits;
  for (; bytes > page_bytes; bytes -= page_bytes, data += page_bytes, page = store->links[page])
    memcpy(page_at(store, page), data, page_bytes);
  memcpy(page_at(store, page), data, bytes);
  return true;
}

size_t qv_store_take(qv_store *store, uint64_t number, char *out_data) {
  qv_shelf shelf = store->due[number];
  if (shelf.bytes == 0) return 0;
  store->due[number].bytes = 0;
  size_t page_bytes = (size_t)1 << store->shape.page_bits, done = 0;
  uint32_t page = shelf.first_page;
  for (; shelf.bytes - done > page_bytes; done += page_bytes, page = store->links[page])
    if (out_data) memcpy(out_data + done, page_at(store, page), page_bytes);
  if (out_data) memcpy(out_data + done, page_at(store, page), shelf.bytes - done);
  pthread_mutex_lock(&store->lock);
  store->links[page] = store->first_free;
  store->first_free = shelf.first_page;
  store->free_count += count_pages(store, shelf.bytes);
  pthread_mutex_unlock(&store->lock);
  return shelf.bytes;
}

bool qv_store_lacks(const qv_store *store, uint64_t first, uint64_t count) {
  for (uint64_t i = first; i < first + count; i++)
    if (store->due[i].bytes) return false;
  return true;
}

void qv_store_turn(qv_store *store) {
  qv_shelf *emptied = store->due;
  store->due = store->coming;
  store->coming = emptied;
}
