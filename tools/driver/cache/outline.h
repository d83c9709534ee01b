/* A module in two parts: a digest of its shape, and lists of the names and places that the shape
 * leaves out. An entry refers to those by their numbers, so a hit gets the present source's. */
#ifndef QV_DRIVER_CACHE_OUTLINE_H
#define QV_DRIVER_CACHE_OUTLINE_H

#include "cache/digest.h"
#include "mlir-c/IR.h"
#include "qvmap/status.h"
#include "support/map.h"

typedef enum qv_name_kind {
  QV_NAME_OF_FILE,
  QV_NAME_OF_FUNCTION,
  QV_NAME_DECLARED, /* of an input or a register */
  QV_NAME_KIND_COUNT,
} qv_name_kind;

typedef struct qv_place {
  uint32_t file; /* the number of a name */
  uint32_t line, column;
} qv_place;

/* Zero is empty. Each list is in the order of first appearance. */
typedef struct qv_outline {
  bool is_whole; /* the shape stands for the module */
  qv_digest shape;
  char **names;
  qv_place *places;
  size_t name_count, name_capacity, place_count, place_capacity;
  /* Most places follow all before them in their file, and a list of those spares the map its misses
   * of the processor's caches. */
  uint32_t *ascending;
  size_t ascending_count, ascending_capacity, last_found;
  qv_map numbers;     /* of the other places, and of the names */
  uint32_t last_file; /* the last place's plus one, or 0 */
} qv_outline;

/* These give QV_NONE for what is not listed, unless `adds`; and always for a place without a file.
 */
uint32_t qv_outline_name(qv_outline *outline, qv_name_kind kind, MlirStringRef name, bool adds);
uint32_t qv_outline_place(qv_outline *outline, qv_location location, bool adds);

void qv_outline_clear(qv_outline *outline);

/* For a module from qv_circuit_builder. */
void qv_outline_built(MlirModule module, qv_outline *out_outline);

/* For any module, and the function that is to run. It is slower. */
void qv_outline_printed(MlirModule module, const char *entry, qv_outline *out_outline);

/* Whether the op's attribute "name" is one that QV_NAME_DECLARED is for. */
bool qv_outline_declares(MlirStringRef op_name);

#endif
