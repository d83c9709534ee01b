/* Shots from a state whose tree of probabilities does not fit. The tree's top is over the pieces,
 * and each piece's own part is built while that piece is at hand. A shot descends both with the
 * number that it would descend the whole tree with. */
#ifndef QV_PIECES_DRAWS_H
#define QV_PIECES_DRAWS_H

#include "pieces/travel.h"
#include "shots/urn.h"

typedef struct qv_drawing {
  uint64_t shots;
  qv_draws draws;
  double *top;       /* an urn, with a leaf for each piece */
  uint64_t *firsts;  /* for each piece, its first shot */
  uint64_t *nexts;   /* for each shot, the next of its piece; `shots` ends a list */
  uint64_t *indices; /* for each shot, the amplitude that it drew */
} qv_drawing;

/* Runs the travel, and fills in the indices on all ranks. */
qv_status qv_drawing_run(qv_travel *travel, qv_drawing *drawing);

/* For the leg that draws. */
bool qv_drawing_wants(const qv_travel *travel, uint64_t origin);
void qv_drawing_take(const qv_travel *travel, uint64_t origin);

#endif
