/* Reads and checks the parts of a StableHLO op. No dialect has verified it, so each function that
 * returns a bool returns false after an error at the op. */
#ifndef QV_PASSES_TRANSFORMS_STABLEHLO_OP_H
#define QV_PASSES_TRANSFORMS_STABLEHLO_OP_H

#include "support/builder.h"
#include "support/graph.h"

/* As qv_hlo_name, but "chlo." is a prefix too. */
const char *qv_source_name(MlirOperation op);

static inline bool qv_is_source_op(MlirOperation op) { return *qv_source_name(op); }

/* Reports an error that starts with the op's name. */
__attribute__((format(printf, 2, 3))) bool qv_reject(MlirOperation op, const char *format, ...);

/* Axes, or a number for each axis. */
typedef struct qv_list {
  const char *name; /* for errors */
  int64_t count;
  int64_t at[QV_MAX_RANK];
} qv_list;

/* The position of `entry`, or -1. */
int64_t qv_list_find(const qv_list *list, int64_t entry);

static inline bool qv_list_has(const qv_list *list, int64_t entry) {
  return qv_list_find(list, entry) >= 0;
}
static inline void qv_list_add(qv_list *list, int64_t entry) { list->at[list->count++] = entry; }

/* 0, 1, ..., count - 1. */
qv_list qv_list_range(int64_t count);

/* No number that is read, nor any tensor's size, is above this, so a sum of a few cannot wrap. */
#define QV_MAX_NUMBER (INT64_C(1) << 60)

enum { QV_ANY_COUNT = -1 };

bool qv_read_number(MlirOperation op, const char *name, int64_t *out_number);
bool qv_read_axis(MlirOperation op, const char *name, MlirValue tensor, int64_t *out_axis);
bool qv_read_list(MlirOperation op, const char *name, int64_t count, qv_list *out_list);

/* Positive numbers, which are 1 if the attribute is missing. */
bool qv_read_factors(MlirOperation op, const char *name, int64_t count, qv_list *out_list);

/* `padding`: a pair for each of `count` axes, which is 0 if the attribute is missing. */
bool qv_read_padding(MlirOperation op, int64_t count, qv_list *out_low, qv_list *out_high);

/* The position in `words` of the WORD in #stablehlo<kind WORD>; -1 if it is none of them. */
int qv_read_word(MlirOperation op, const char *name, const char *const *words, size_t count);

/* #stablehlo.kind<name = [1, 2], ..., index_vector_dim = 1>, for `fields` that have their names. A
 * missing list is empty, and a missing number 0. */
bool qv_read_fields(MlirOperation op, const char *name, const char *kind, qv_list *fields,
                    size_t count);

/* That the list names axes of a tensor of that rank, none twice. */
bool qv_check_axes(MlirOperation op, const qv_list *list, int64_t rank, bool ascends);
bool qv_check_disjoint(MlirOperation op, const qv_list *a, const qv_list *b);

/* Whether the op has an empty region before its only other one. The parser adds it, since MLIR
 * rejects any call inside an unregistered op with exactly one region. */
bool qv_is_padded(MlirOperation op);

/* The first block of a region, not counting that one; null if it has none. */
MlirBlock qv_region_block(MlirOperation op, intptr_t region);

/* That a region is one block with these arguments, which ends by returning `result_count` values of
 * those types. */
bool qv_check_region(MlirOperation op, intptr_t region, size_t argument_count,
                     const MlirType *arguments, size_t result_count, const MlirType *results);

/* That in `root` no value is used before its definition, which MLIR allows in unregistered ops. */
bool qv_check_order(MlirOperation root);

static inline bool qv_may_be_equal(int64_t a, int64_t b) { return a < 0 || b < 0 || a == b; }
bool qv_shapes_agree(MlirValue a, MlirValue b);

static inline bool qv_same_elements(MlirValue a, MlirValue b) {
  return mlirTypeEqual(qv_element_type(a), qv_element_type(b));
}

/* Negative if an extent is dynamic, or the product is above QV_MAX_NUMBER. */
int64_t qv_static_size(MlirValue tensor);

#endif
