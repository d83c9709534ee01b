/* The parts of one buffer that a stretch of code is sure to write. */
#ifndef QV_PASSES_BUFFERIZE_COVERAGE_H
#define QV_PASSES_BUFFERIZE_COVERAGE_H

#include "transforms/bufferize/box.h"

/* Zero is empty; free(coverage.items) ends it. It holds a bounded number, and forgets the rest. */
typedef QV_ARRAY(qv_box) qv_coverage;

bool qv_coverage_contains(const qv_coverage *coverage, const qv_box *box);

/* Also joins the box with those that it adjoins. */
void qv_coverage_add(qv_coverage *coverage, qv_box box);

/* Turns what each step of an scf.for writes into what the loop does. False if that is no box. */
bool qv_box_over_loop(qv_box *box, MlirOperation loop);

#endif
