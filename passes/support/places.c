#include "passes/places.h"

#include "support/array.h"
#include "support/ir.h"
#include "support/near.h"

struct qv_places {
  qv_places *outer;
  MlirContext context;
  MlirLocation stand_in;
  qv_near_map by_op;
  QV_ARRAY(qv_location) list;
  size_t constant_count;
  const char *last_file; /* the context's copy */
};

static _Thread_local qv_places *innermost;

qv_places *qv_places_open(MlirContext context) {
  qv_places *places = qv_allocate(1, sizeof *places);
  places->outer = innermost;
  places->context = context;
  places->stand_in =
      mlirLocationNameGet(context, qv_ref("qv.listed"), mlirLocationUnknownGet(context));
  places->last_file = "";
  innermost = places;
  return places;
}

void qv_places_close(qv_places *places) {
  innermost = places->outer;
  qv_near_clear(&places->by_op);
  free(places->list.items);
  free(places);
}

size_t qv_places_op_count(const qv_places *places) {
  return places->list.count + places->constant_count;
}

MlirLocation qv_places_location(MlirContext context, qv_location place) {
  const qv_places *places = innermost;
  return places && places->context.ptr == context.ptr ? places->stand_in
                                                      : qv_location_to_mlir(context, place);
}

/* NULL if the op has a location of its own. */
static qv_places *list_of(MlirOperation op) {
  qv_places *places = innermost;
  return places && places->stand_in.ptr == mlirOperationGetLocation(op).ptr ? places : NULL;
}

void qv_places_note(MlirOperation op, qv_location place) {
  qv_places *places = list_of(op);
  if (!places) return;
  if (place.file && strcmp(place.file, places->last_file) != 0)
    places->last_file = qv_string_of(qv_string_attribute(places->context, place.file));
  qv_near_set(&places->by_op, qv_near_op(op), (uint32_t)places->list.count);
  QV_PUSH(places->list, place.file ? (qv_location){places->last_file, place.line, place.column}
                                   : (qv_location){0});
}

void qv_places_note_constant(MlirContext context) {
  if (innermost && innermost->context.ptr == context.ptr) innermost->constant_count++;
}

qv_location qv_place_of(MlirOperation op) {
  const qv_places *places = list_of(op);
  uint32_t index = places ? qv_near_get(&places->by_op, qv_near_op(op)) : QV_NONE;
  return index == QV_NONE ? qv_location_from_mlir(mlirOperationGetLocation(op))
                          : places->list.items[index];
}

MlirLocation qv_location_of(MlirOperation op) {
  const qv_places *places = list_of(op);
  return places ? qv_location_to_mlir(places->context, qv_place_of(op))
                : mlirOperationGetLocation(op);
}
