/* The object file: a package, room for its state, and functions that hand both to libqvmap. */
#include "embed.h"
#include "embed/package.h"
#include "passes/target.h"
#include "support/array.h"
#include "support/ir.h"

#include "llvm-c/Core.h"

typedef struct object {
  const char *name;
  LLVMContextRef context;
  LLVMModuleRef module;
  LLVMBuilderRef builder;
  LLVMTypeRef pointer, word;
  LLVMValueRef embedded;
} object;

typedef struct symbol {
  char text[QOPT_MAX_NAME + 32];
} symbol;

static symbol symbol_with(const object *self, const char *suffix) {
  symbol name;
  snprintf(name.text, sizeof name.text, "%s%s", self->name, suffix);
  return name;
}

static LLVMValueRef add_data(const object *self, const char *suffix, LLVMValueRef value,
                             LLVMLinkage linkage) {
  LLVMValueRef data =
      LLVMAddGlobal(self->module, LLVMTypeOf(value), symbol_with(self, suffix).text);
  LLVMSetInitializer(data, value);
  LLVMSetLinkage(data, linkage);
  LLVMSetGlobalConstant(data, true);
  return data;
}

static void add_embedded(object *self, const void *package, size_t size) {
  LLVMValueRef bytes =
      add_data(self, ".package", LLVMConstStringInContext2(self->context, package, size, true),
               LLVMInternalLinkage);
  LLVMValueRef fields[] = {bytes, LLVMConstInt(self->word, size, false),
                           LLVMConstNull(LLVMArrayType2(self->word, QV_EMBEDDED_ZERO_WORDS))};
  self->embedded = add_data(
      self, ".state", LLVMConstStructInContext(self->context, fields, QV_COUNT_OF(fields), false),
      LLVMInternalLinkage);
  LLVMSetGlobalConstant(self->embedded, false);
  LLVMSetAlignment(self->embedded, 64);
}

/* It returns a pointer. The builder is left in its body. */
static LLVMValueRef begin_function(const object *self, const char *suffix, LLVMTypeRef *parameters,
                                   size_t count) {
  LLVMValueRef function =
      LLVMAddFunction(self->module, symbol_with(self, suffix).text,
                      LLVMFunctionType(self->pointer, parameters, (unsigned)count, false));
  LLVMPositionBuilderAtEnd(self->builder,
                           LLVMAppendBasicBlockInContext(self->context, function, ""));
  return function;
}

enum { MOST_FORWARDED = 3 };

/* Returns what the library's function makes of the qv_embedded and these arguments. */
static void forward(const object *self, const char *callee, const LLVMValueRef *given,
                    unsigned count) {
  LLVMValueRef arguments[1 + MOST_FORWARDED] = {self->embedded};
  LLVMTypeRef types[1 + MOST_FORWARDED] = {self->pointer};
  for (unsigned i = 0; i < count; i++) {
    arguments[i + 1] = given[i];
    types[i + 1] = LLVMTypeOf(given[i]);
  }
  LLVMTypeRef type = LLVMFunctionType(self->pointer, types, count + 1, false);
  LLVMValueRef function = LLVMAddFunction(self->module, callee, type);
  LLVMBuildRet(self->builder,
               LLVMBuildCall2(self->builder, type, function, arguments, count + 1, ""));
}

static void add_forwarder(const object *self, const char *suffix, const char *callee,
                          LLVMTypeRef *parameters, unsigned count) {
  LLVMValueRef arguments[MOST_FORWARDED];
  LLVMGetParams(begin_function(self, suffix, parameters, count), arguments);
  forward(self, callee, arguments, count);
}

static void add_circuit(const object *self, const qv_lowered *circuit) {
  LLVMTypeRef parameters[] = {self->word, self->pointer, self->pointer};
  add_forwarder(self, "", "qv_embedded_probs", parameters, 3);
  add_forwarder(self, "_program", "qv_embedded_program", parameters + 1, 1);
  size_t count = circuit->input_count;
  LLVMValueRef *names = qv_allocate(count + 1, sizeof(LLVMValueRef));
  for (size_t i = 0; i < count; i++) {
    const char *name = circuit->inputs[i].name;
    names[i] = add_data(self, ".input",
                        LLVMConstStringInContext2(self->context, name, strlen(name), false),
                        LLVMPrivateLinkage);
  }
  names[count] = LLVMConstNull(self->pointer);
  add_data(self, "_input_names", LLVMConstArray2(self->pointer, names, count + 1),
           LLVMExternalLinkage);
  free((void *)names);
}

/* The C function's parameters, and for each word that the library takes, the parameter that it is.
 */
typedef struct signature {
  bool has_rows;
  QV_ARRAY(LLVMTypeRef) types;
  QV_ARRAY(unsigned) words;
} signature;

static void add_parameter(signature *list, LLVMTypeRef type) {
  QV_PUSH(list->words, (unsigned)list->types.count);
  QV_PUSH(list->types, type);
}

static void list_parameters(const object *self, const qv_shape *shapes, size_t count,
                            signature *list) {
  for (size_t i = 0; i < count; i++) {
    add_parameter(list, self->pointer);
    for (size_t axis = 0; axis < shapes[i].rank; axis++) {
      if (shapes[i].shape[axis] >= 0) continue;
      if (list->has_rows)
        QV_PUSH(list->words, 0);
      else
        add_parameter(list, self->word);
    }
  }
}

static void add_function(const object *self, const qopt_embedding *embedding) {
  const qv_image *image = embedding->image;
  signature list = {.has_rows = embedding->has_rows};
  if (list.has_rows) QV_PUSH(list.types, self->word);
  list_parameters(self, image->arguments, image->argument_count, &list);
  list_parameters(self, image->results, image->result_count, &list);
  LLVMValueRef function = begin_function(self, "", list.types.items, list.types.count);
  LLVMBuilderRef builder = self->builder;
  LLVMValueRef words =
      LLVMBuildAlloca(builder, LLVMArrayType2(self->word, list.words.count + 1), "");
  for (unsigned i = 0; i < list.words.count; i++) {
    LLVMValueRef offset = LLVMConstInt(self->word, i, false);
    LLVMBuildStore(builder, LLVMGetParam(function, list.words.items[i]),
                   LLVMBuildInBoundsGEP2(builder, self->word, words, &offset, 1, ""));
  }
  free((void *)list.types.items);
  free(list.words.items);
  LLVMValueRef code = embedding->code;
  if (code) LLVMSetLinkage(code, LLVMInternalLinkage);
  LLVMValueRef arguments[] = {code ? code : LLVMConstNull(self->pointer), words};
  forward(self, "qv_embedded_call", arguments, QV_COUNT_OF(arguments));
}

/* Without a handler, LLVM ends the process on an error. */
static void note_error(LLVMDiagnosticInfoRef diagnostic, void *first) {
  if (LLVMGetDiagInfoSeverity(diagnostic) == LLVMDSError && !*(char **)first)
    *(char **)first = LLVMGetDiagInfoDescription(diagnostic);
}

static bool emit(const object *self, MlirOperation place, FILE *out) {
  char *message = NULL, *fault = NULL;
  LLVMContextSetDiagnosticHandler(self->context, note_error, (void *)&fault);
  LLVMMemoryBufferRef bytes = NULL;
  LLVMTargetMachineRef target = qv_target_create(true, LLVMCodeGenLevelLess, &message);
  if (target) qv_target_adopt(target, self->module);
  bool ok = target &&
            !LLVMTargetMachineEmitToMemoryBuffer(target, self->module, LLVMObjectFile, &message,
                                                 &bytes) &&
            !fault;
  if (ok)
    fwrite(LLVMGetBufferStart(bytes), 1, LLVMGetBufferSize(bytes), out);
  else
    qv_fail(place, "LLVM cannot write the object file: %s", fault ? fault : message);
  LLVMContextSetDiagnosticHandler(self->context, NULL, NULL);
  LLVMDisposeMessage(fault);
  LLVMDisposeMemoryBuffer(bytes);
  LLVMDisposeMessage(message);
  LLVMDisposeTargetMachine(target);
  return ok;
}

bool qopt_write_object(const qopt_embedding *embedding, const void *package, size_t size,
                       FILE *out) {
  LLVMModuleRef module = embedding->code
                             ? LLVMGetGlobalParent(embedding->code)
                             : LLVMModuleCreateWithNameInContext("", LLVMContextCreate());
  LLVMSetSourceFileName(module, embedding->name, strlen(embedding->name));
  LLVMContextRef context = LLVMGetModuleContext(module);
  object self = {.name = embedding->name,
                 .context = context,
                 .module = module,
                 .builder = LLVMCreateBuilderInContext(context),
                 .pointer = LLVMPointerTypeInContext(context, 0),
                 .word = LLVMInt64TypeInContext(context)};
  add_embedded(&self, package, size);
  begin_function(&self, "_embedded", NULL, 0);
  LLVMBuildRet(self.builder, self.embedded);
  if (embedding->image)
    add_function(&self, embedding);
  else
    add_circuit(&self, embedding->circuit);
  bool ok = emit(&self, embedding->module, out);
  LLVMDisposeBuilder(self.builder);
  /* This ends the module too. */
  if (!embedding->code) LLVMContextDispose(context);
  return ok;
}
