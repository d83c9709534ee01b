/* Where a rank keeps its parcels between two legs: strings of bytes, each put once and taken once.
 * They lie in chains of pages, so that what one leg frees the next can use whatever its sizes. */
#ifndef QV_PIECES_DEPOT_H
#define QV_PIECES_DEPOT_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct qv_shelf {
  uint32_t first_page, bytes; /* a parcel of no bytes is all zeros */
} qv_shelf;

typedef struct qv_depot_shape {
  uint64_t parcels; /* the most of one leg */
  int page_bits;
} qv_depot_shape;

/* Threads may put and take different parcels at once. */
typedef struct qv_depot {
  pthread_mutex_t lock;
  qv_depot_shape shape;
  qv_shelf *due, *coming; /* this leg's parcels, and the next one's */
  uint32_t *links;
  char *pages;
  uint32_t page_count, touched, free_count, first_free;
} qv_depot;

/* The memory that holds this many pages. */
uint64_t qv_depot_bytes(qv_depot_shape shape, uint64_t pages);

/* Empties the depot, and lays it out in memory that has room for its tables at least. Pages are
 * touched only as they are needed. */
void qv_depot_open(qv_depot *depot, qv_depot_shape shape, char *memory, uint64_t bytes);

/* For the next leg. False if there is no room. */
bool qv_depot_put(qv_depot *depot, uint64_t number, const char *data, size_t bytes);

/* Returns the parcel's size, and frees it. With NULL it is dropped. */
size_t qv_depot_take(qv_depot *depot, uint64_t number, char *out_data);

/* Whether these parcels of this leg are all zeros. */
bool qv_depot_lacks(const qv_depot *depot, uint64_t first, uint64_t count);

/* After a leg has taken all of its parcels. */
void qv_depot_turn(qv_depot *depot);

#endif
