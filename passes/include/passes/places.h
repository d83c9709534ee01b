/* The places of a built circuit's ops, kept beside the IR.
 *
 * MLIR enters each location in a hash table, and keeps it for as long as the context. A circuit has
 * one for each gate, and is seldom printed. While a list is open, the thread's circuit builders on
 * that context give their ops one location for all, and note their places in the list. Such a
 * module may be verified, run through the pipeline on tensors and lowered, but not printed. */
#ifndef QV_PASSES_PLACES_H
#define QV_PASSES_PLACES_H

#include "mlir-c/IR.h"
#include "qvmap/status.h"

typedef struct qv_places qv_places;

/* A thread closes its lists in the reverse order, each after the last use of its modules. */
qv_places *qv_places_open(MlirContext context);
void qv_places_close(qv_places *places);

/* How many ops it has noted, constants included. */
size_t qv_places_op_count(const qv_places *places);

/* For a builder: the location to build an op with, and what it calls next with that op. */
MlirLocation qv_places_location(MlirContext context, qv_location place);
void qv_places_note(MlirOperation op, qv_location place);
/* A constant has no place of its own, but one gate may bring thousands into the context. */
void qv_places_note_constant(MlirContext context);

/* Of any op, with or without a list. A file's name lives as long as the context. */
qv_location qv_place_of(MlirOperation op);
MlirLocation qv_location_of(MlirOperation op);

#endif
