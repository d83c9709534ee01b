#include "passes/text.h"

#include "mlir-c/Dialect/Index.h"
#include "passes/verify.h"
#include "support/array.h"
#include "support/ir.h"

#include <errno.h>

/* The C API takes no file name for a module's text, and calls it this. */
static const char unnamed[] = "-";

static bool is_unnamed(qv_location location) {
  return location.file && strcmp(location.file, unnamed) == 0;
}

typedef struct file {
  MlirContext context;
  const char *name, *text;
} file;

typedef QV_ARRAY(char) string;

static void append_to_string(MlirStringRef text, void *user) {
  string *message = user;
  for (size_t i = 0; i < text.length; i++) QV_PUSH(*message, text.data[i]);
}

static const char *skip_space(const char *c) { return c + strspn(c, " \t\r\n"); }

static size_t byte_order_mark(const char *text) {
  return strncmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
}

static bool fail_at(const file *source, const char *at, const char *message) {
  qv_location place = {unnamed, 1, 1};
  for (const char *c = source->text; c < at; c++) {
    place.line += *c == '\n';
    place.column = *c == '\n' ? 1 : place.column + 1;
  }
  mlirEmitError(qv_location_to_mlir(source->context, place), message);
  return false;
}

/* Returns the last character of the string or the comment that starts at `c`, or else `c`. */
static const char *skip_opaque(const char *c) {
  if (c[0] == '/' && c[1] == '/') return c + strcspn(c, "\r\n") - 1;
  if (c[0] != '"') return c;
  while (c[1] && c[1] != '"' && c[1] != '\n') c += c[1] == '\\' && c[2] ? 2 : 1;
  return c[1] ? c + 1 : c;
}

/* Properties of an unregistered op cannot be listed, so a misspelt one would go unseen. */
static bool starts_qv_op_with_properties(const char *c) {
  if (strncmp(c, "\"qv.", 4) != 0) return false;
  c = skip_space(skip_opaque(c) + 1);
  if (*c != '(') return false;
  c += strcspn(c, ")\"");
  return *c == ')' && *skip_space(c + 1) == '<';
}

static bool starts_integer_list(const char *c) {
  if (*c != '[') return false;
  if (*skip_space(c + 1) == ']') return true;
  do {
    char *end = NULL;
    c = skip_space(c + 1);
    errno = 0;
    (void)strtoll(c, &end, 10);
    if (*c == '+' || end == c || errno) return false;
    c = skip_space(end);
  } while (*c == ',');
  return *c == ']';
}

/* The parsers of linalg.transpose, broadcast and reduce crash on any other value than a list of
 * integers. `previous` is the last character of the token before, which tells an attribute. */
static bool starts_bad_axes(const char *c, char previous) {
  static const char *const keywords[] = {"permutation", "dimensions"};
  if ((*c != 'p' && *c != 'd') || strchr("{<,", previous) || !strchr(") \t\r\n", c[-1]))
    return false;
  for (size_t i = 0; i < QV_COUNT_OF(keywords); i++) {
    if (strncmp(c, keywords[i], strlen(keywords[i])) != 0) continue;
    c = skip_space(c + strlen(keywords[i]));
    return *c == '=' && !starts_integer_list(skip_space(c + 1));
  }
  return false;
}

/* Turns away what MLIR's parser would crash on, or take for bytecode and trust. */
static bool check_text(const file *source, size_t length) {
  if (strncmp(source->text, "ML\xefR", 4) == 0)
    return fail_at(source, source->text, "this is MLIR bytecode; convert it to text with mlir-opt");
  if (strncmp(source->text, "\xff\xfe", 2) == 0 || strncmp(source->text, "\xfe\xff", 2) == 0)
    return fail_at(source, source->text, "this is UTF-16; save the file as UTF-8");
  const char *nul = memchr(source->text, 0, length);
  if (nul) return fail_at(source, nul, "a NUL byte; this is not MLIR text");
  int depth = 0;
  int signs = 0;
  char previous = ',';
  for (const char *c = source->text; *c; c = skip_opaque(c) + 1) {
    if (starts_qv_op_with_properties(c))
      return fail_at(source, c, "a qv op takes attributes, {...}, and not properties, <{...}>");
    if (starts_bad_axes(c, previous))
      return fail_at(source, c, "expected a list of integers here, such as [1, 0]");
    if (*c > ' ' && *c != '/') previous = *c;
    if (c[0] == '-' && c[1] == '>') {
      c++;
    } else if (strchr("([{<", *c)) {
      depth++;
    } else if (strchr(")]}>", *c) && depth > 0) {
      depth--;
    } else if (*c == '-') {
      signs++;
    } else if (*c > ' ' && *c != '/') {
      signs = 0;
    }
    if (depth + signs > QV_TEXT_MAX_NESTING)
      return fail_at(source, c, "nested too deeply; the limit is 200 levels");
  }
  return true;
}

static MlirLocation name_location(MlirLocation old, void *user) {
  const file *source = user;
  qv_location place = qv_location_from_mlir(old);
  if (!is_unnamed(place)) return old;
  place.file = source->name;
  return qv_location_to_mlir(source->context, place);
}

/* Just past the bracket that closes the one at `c`, or else the end of the text. */
static const char *skip_brackets(const char *c) {
  for (int depth = 0; *c; c = skip_opaque(c) + 1) {
    depth += (*c == '(' || *c == '{') - (*c == ')' || *c == '}');
    if (depth == 0) return c + 1;
  }
  return c;
}

/* Where the region starts, if the op at `c` has exactly one, with a call in it. */
static const char *find_calling_region(const char *c) {
  static const char *const names[] = {
      "quantum.adjoint",    "stablehlo.reduce", "stablehlo.reduce_window",
      "stablehlo.scatter",  "stablehlo.sort",   "mhlo.reduce",
      "mhlo.reduce_window", "mhlo.scatter",     "mhlo.sort"};
  if (*c != '"') return NULL;
  MlirStringRef name = mlirStringRefCreate(c + 1, strcspn(c + 1, "\"\n"));
  size_t i = 0;
  while (i < QV_COUNT_OF(names) && !mlirStringRefEqual(name, qv_ref(names[i]))) i++;
  if (i == QV_COUNT_OF(names) || strncmp(name.data + name.length, "\"(", 2) != 0) return NULL;
  c = skip_space(skip_brackets(name.data + name.length + 1));
  if (c[0] == '<' && c[1] == '{') {
    c = skip_brackets(c + 1);
    c = skip_space(c + (*c == '>'));
  }
  if (c[0] != '(' || c[1] != '{') return NULL;
  const char *region = c + 1, *end = skip_brackets(region);
  return *skip_space(end) == ')' && memmem(region, (size_t)(end - region), "call", 4) ? region
                                                                                      : NULL;
}

/* MLIR takes an unregistered op with exactly one region for a table of symbols that it cannot read,
 * and rejects every call inside. So such an op gets an empty region before its own. */
static MlirModule parse_padded(MlirContext context, const char *text, size_t length) {
  string padded = {0};
  const char *copied = text;
  for (const char *c = text; *c; c = skip_opaque(c) + 1) {
    const char *region = c >= copied ? find_calling_region(c) : NULL;
    if (!region) continue;
    append_to_string(mlirStringRefCreate(copied, (size_t)(region - copied)), &padded);
    append_to_string(qv_ref("{},"), &padded);
    copied = region;
  }
  if (!padded.count) return mlirModuleCreateParse(context, mlirStringRefCreate(text, length));
  append_to_string(mlirStringRefCreate(copied, strlen(copied) + 1), &padded);
  MlirModule module =
      mlirModuleCreateParse(context, mlirStringRefCreate(padded.items, padded.count - 1));
  free(padded.items);
  return module;
}

MlirModule qv_text_parse(MlirContext context, const char *name, const char *text, size_t length) {
  size_t mark = byte_order_mark(text);
  text += mark;
  length -= mark;
  file source = {context, name, text};
  if (!check_text(&source, length)) return (MlirModule){0};
  /* Only text brings this in, so a circuit's compile does not pay for it. */
  mlirDialectHandleRegisterDialect(mlirGetDialectHandle__index__(), context);
  MlirModule module = parse_padded(context, text, length);
  if (!module.ptr) return module;
  qv_relocate(mlirModuleGetOperation(module), name_location, &source);
  if (qv_verify(module)) return module;
  mlirModuleDestroy(module);
  return (MlirModule){0};
}

static void write_to_stream(MlirStringRef text, void *stream) {
  fwrite(text.data, 1, text.length, stream);
}

void qv_text_print(MlirModule module, MlirOpPrintingFlags flags, FILE *stream) {
  mlirOperationPrintWithFlags(mlirModuleGetOperation(module), flags, write_to_stream, stream);
}

char *qv_text_of_diagnostic(MlirDiagnostic diagnostic) {
  string message = {0};
  mlirDiagnosticPrint(diagnostic, append_to_string, &message);
  /* After an op in an unknown dialect's own syntax, MLIR lists its fifty dialects. */
  static const char dialects[] = "Available dialects: ";
  if (message.count >= sizeof dialects &&
      memcmp(message.items, dialects, sizeof dialects - 1) == 0) {
    message.count = 0;
    append_to_string(
        qv_ref("ops outside upstream MLIR are read in the generic form, and a @qjit "
               "function's .mlir is not in it; write function.mlir_module.operation.get_asm("
               "print_generic_op_form=True), or use examples/catalyst/export.py"),
        &message);
  }
  QV_PUSH(message, '\0');
  return message.items;
}

/* MLIR's columns count bytes, and ours code points. */
static uint32_t code_point_column(const char *text, qv_location place) {
  for (uint32_t line = 1; line < place.line && *text; text++) line += *text == '\n';
  uint32_t column = place.column;
  for (uint32_t i = 0; i + 1 < place.column && text[i]; i++) column -= (text[i] & 0xc0) == 0x80;
  return column;
}

qv_location qv_text_place(MlirLocation location, const char *name, const char *text) {
  qv_location place = qv_location_from_mlir(location);
  if (is_unnamed(place))
    return (qv_location){name, place.line, code_point_column(text + byte_order_mark(text), place)};
  return place.file ? place : (qv_location){.file = name};
}
