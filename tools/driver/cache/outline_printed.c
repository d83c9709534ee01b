/* The outline of any module, from its generic form. That holds all of it, properties and resources
 * too, and has no locations and only numbers for the values' names. */
#include "cache/outline.h"

#include "support/array.h"
#include "support/ir.h"

#include <ctype.h>

typedef struct reader {
  qv_outline *outline;
  qv_hasher hasher;
  QV_ARRAY(char) text;
  QV_ARRAY(char) name;
} reader;

static void keep_part(MlirStringRef part, void *user) {
  reader *self = user;
  while (self->text.capacity <= self->text.count + part.length)
    self->text.items =
        qv_grow_array(self->text.items, &self->text.capacity, self->text.capacity, 1);
  memcpy(self->text.items + self->text.count, part.data, part.length);
  self->text.count += part.length;
  self->text.items[self->text.count] = '\0';
}

static void list_name(qv_outline *outline, qv_name_kind kind, MlirAttribute name) {
  if (name.ptr && mlirAttributeIsAString(name))
    qv_outline_name(outline, kind, mlirStringAttrGetValue(name), true);
}

/* A function without a body is known by its name alone, so that stays in the shape. */
static MlirWalkResult list_names(MlirOperation op, void *outline) {
  if (qv_op_is(op, "builtin.module") || (qv_op_is(op, "func.func") && qv_body(op).ptr))
    list_name(outline, QV_NAME_OF_FUNCTION, qv_attribute(op, "sym_name"));
  else if (qv_outline_declares(qv_ref(qv_op_name(op))))
    list_name(outline, QV_NAME_DECLARED, qv_attribute(op, "name"));
  return MlirWalkResultAdvance;
}

static MlirLocation add_place(MlirLocation location, void *user) {
  reader *self = user;
  uint32_t number = qv_outline_place(self->outline, qv_location_from_mlir(location), true);
  llvm_blake3_hasher_update(&self->hasher, &number, sizeof number);
  return location;
}

/* These two return the end of what starts at `at`. */
static const char *skip_string(const char *at) {
  for (at += 1 + strcspn(at + 1, "\"\\"); *at == '\\' && at[1];) at += 2 + strcspn(at + 2, "\"\\");
  return at + (*at != '\0');
}

static const char *skip_bare_name(const char *at) {
  while (isalnum((unsigned char)*at) || (*at && strchr("_$.", *at))) at++;
  return at;
}

/* MLIR prints a backslash twice, and other special bytes as a backslash and two digits. */
static uint32_t find_name(reader *self, qv_name_kind kind, const char *start, const char *end) {
  bool is_quoted = *start == '"';
  self->name.count = 0;
  for (const char *at = start + is_quoted; at < end - is_quoted; at++) {
    char byte = *at;
    if (byte == '\\' && *++at != '\\') {
      byte = (char)strtol((char[]){at[0], at[1], '\0'}, NULL, 16);
      at++;
    }
    QV_PUSH(self->name, byte);
  }
  if (!self->name.count) return QV_NONE;
  return qv_outline_name(self->outline, kind,
                         mlirStringRefCreate(self->name.items, self->name.count), false);
}

static bool follows_key(const reader *self, const char *at, const char *key) {
  size_t length = strlen(key);
  if ((size_t)(at - self->text.items) <= length) return false;
  const char *start = at - length;
  return memcmp(start, key, length) == 0 && strchr("{ ", start[-1]);
}

/* Hashes the text with a number in the place of each listed name. */
static void add_text(reader *self) {
  const char *done = self->text.items;
  bool is_first_string = true, in_declaration = false;
  for (const char *at = done; *(at += strcspn(at, "\n\"@"));) {
    if (*at == '\n') {
      is_first_string = true;
      at++;
      continue;
    }
    bool is_reference = *at == '@';
    const char *start = at + is_reference;
    at = *start == '"' ? skip_string(start) : skip_bare_name(start);
    uint32_t number = QV_NONE;
    if (is_reference || follows_key(self, start, "sym_name = "))
      number = find_name(self, QV_NAME_OF_FUNCTION, start, at);
    else if (is_first_string)
      in_declaration =
          at - start > 2 &&
          qv_outline_declares(mlirStringRefCreate(start + 1, (size_t)(at - start) - 2));
    else if (in_declaration && follows_key(self, start, "name = "))
      number = find_name(self, QV_NAME_DECLARED, start, at);
    is_first_string = false;
    if (number == QV_NONE) continue;
    qv_hasher_add(&self->hasher, done, (size_t)(start - done));
    qv_hasher_add(&self->hasher, &number, sizeof number);
    done = at;
  }
  qv_hasher_add(&self->hasher, done, self->text.count - (size_t)(done - self->text.items));
}

void qv_outline_printed(MlirModule module, const char *entry, qv_outline *out_outline) {
  *out_outline = (qv_outline){.is_whole = true};
  reader self = {.outline = out_outline};
  MlirOperation root = mlirModuleGetOperation(module);
  mlirOperationWalk(root, list_names, out_outline, MlirWalkPreOrder);
  MlirOpPrintingFlags flags = mlirOpPrintingFlagsCreate();
  mlirOpPrintingFlagsPrintGenericOpForm(flags);
  mlirOperationPrintWithFlags(root, flags, keep_part, &self);
  mlirOpPrintingFlagsDestroy(flags);

  qv_hasher_begin(&self.hasher, "printed module");
  uint32_t number = qv_outline_name(out_outline, QV_NAME_OF_FUNCTION, qv_ref(entry), true);
  qv_hasher_add(&self.hasher, &number, sizeof number);
  add_text(&self);
  qv_relocate(root, add_place, &self);
  out_outline->shape = qv_hasher_end(&self.hasher);
  free(self.text.items);
  free(self.name.items);
}
