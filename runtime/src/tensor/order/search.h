/* Shares a budget of search among networks, and runs the trials on threads. A trial depends only on
 * its network and its number, so the threads do not change the outcome. */
#ifndef QV_TENSOR_ORDER_SEARCH_H
#define QV_TENSOR_ORDER_SEARCH_H

#include "cpu/pool.h"
#include "tensor/order/order.h"

/* One outline, and the best order for its core so far. */
typedef struct qv_puzzle {
  qv_core core;
  qv_order best;
  double uses;   /* how many networks have this outline */
  bool varies;   /* from row to row */
  double effort; /* the seconds that it has had */
  uint64_t trials;
  uint32_t whole_width, width; /* without slices, and that it is to be sliced to */
} qv_puzzle;

typedef struct qv_search {
  qv_arena *arena; /* the puzzles' */
  qv_pool *pool;
  size_t threads;
  QV_ARRAY(qv_puzzle) puzzles;
  double seconds; /* the whole budget */
  double owed;    /* the least of it that brings the first orders below the ceiling */
  double ceiling; /* of a row's cost: it stops when there is no hope of getting below */
  bool persists;  /* it spends the budget, and only a first order can take that hope away */
} qv_search;

/* Adds a puzzle with a first order, and returns it. */
qv_puzzle *qv_search_add(qv_search *search, qv_searcher *searcher, const qv_outline *network);

/* Whether more search is unlikely to bring it, and those before it, below the ceiling. */
bool qv_search_despairs_of(const qv_search *search, const qv_puzzle *puzzle);

/* Of one row. */
double qv_search_cost(const qv_search *search);

/* Improves the orders, without slices. False if the cost stays above the ceiling. */
bool qv_search_improve(qv_search *search);

/* Slices each order that is wider than its puzzle's `width`, as far as its outputs allow. False if
 * that takes too many slices, or passes the ceiling. */
bool qv_search_slice(qv_search *search);

#endif
