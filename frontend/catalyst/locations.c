/* JAX locates an op by a Python traceback, whose innermost frames are Catalyst's own. This leaves
 * each op the innermost frame of the user's code, or else that of what holds or calls it. */
#include "steps.h"
#include "support/map.h"

/* JAX keeps far fewer, and aliases let a file chain any number. */
enum { MAX_FRAMES = 256 };

typedef struct locator {
  qv_map call_by_name; /* from a function's own name to an index of `calls` */
  qv_op_list calls;
} locator;

static bool is_users(qv_location frame) {
  if (!frame.file || strncmp(frame.file, "<frozen ", strlen("<frozen ")) == 0) return false;
  const char *suffix = strrchr(frame.file, '.');
  return !suffix || strcmp(suffix, ".py") != 0 ||
         !(strstr(frame.file, "/lib/python3") || strstr(frame.file, "/site-packages/"));
}

static MlirLocation without_names(MlirLocation location) {
  for (int i = 0; i < MAX_FRAMES && mlirLocationIsAName(location); i++)
    location = mlirLocationNameGetChildLoc(location);
  return location;
}

/* Its file is null if there is none. */
static qv_location find_users_frame(MlirLocation traceback) {
  for (int i = 0; i < MAX_FRAMES; i++) {
    traceback = without_names(traceback);
    qv_location frame = qv_location_from_mlir(traceback);
    bool has_caller = mlirLocationIsACallSite(traceback);
    if (is_users(frame)) {
      /* Python counts columns from 0. */
      frame.column += i || has_caller;
      return frame;
    }
    if (!has_caller) break;
    traceback = mlirLocationCallSiteGetCaller(traceback);
  }
  return (qv_location){0};
}

static qv_key key_of(MlirOperation op, MlirStringRef name) {
  return qv_key_pointer(mlirIdentifierGet(mlirOperationGetContext(op), name).ptr);
}

static void note_call(locator *self, MlirOperation op) {
  MlirAttribute callee = qv_attribute(op, "callee");
  if (!callee.ptr || !mlirAttributeIsASymbolRef(callee)) return;
  qv_map_set(&self->call_by_name, key_of(op, mlirSymbolRefAttrGetLeafReference(callee)),
             (uint32_t)self->calls.count);
  QV_PUSH(self->calls, op);
}

/* Catalyst writes a function after a call of it, so that call has its place by now. */
static MlirOperation find_origin(const locator *self, MlirOperation op) {
  const char *name = qv_op_is(op, "func.func") ? qv_string_named(op, "sym_name") : NULL;
  uint32_t index = name ? qv_map_get(&self->call_by_name, key_of(op, qv_ref(name))) : QV_NONE;
  return index < self->calls.count ? self->calls.items[index] : mlirOperationGetParentOperation(op);
}

static MlirWalkResult locate(MlirOperation op, void *user) {
  locator *self = user;
  qv_location frame = find_users_frame(mlirOperationGetLocation(op));
  MlirOperation origin = frame.file ? (MlirOperation){0} : find_origin(self, op);
  mlirOperationSetLocation(op, origin.ptr
                                   ? mlirOperationGetLocation(origin)
                                   : qv_location_to_mlir(mlirOperationGetContext(op), frame));
  note_call(self, op);
  return MlirWalkResultAdvance;
}

void qv_catalyst_locate(MlirOperation module) {
  locator self = {0};
  mlirOperationWalk(module, locate, &self, MlirWalkPreOrder);
  free(self.calls.items);
  qv_map_clear(&self.call_by_name);
}
