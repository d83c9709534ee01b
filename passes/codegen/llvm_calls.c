#include "codegen/llvm_calls.h"

#include "codegen/steps.h"
#include "llvm-c/Comdat.h"

typedef struct linker {
  LLVMContextRef context;
  LLVMBuilderRef builder;
  LLVMTypeRef word, pointer, perform;
} linker;

/* The arguments of a site's call that are not its words. */
enum { HOST, SITE, FIRST_WORD };

LLVMAttributeRef qv_llvm_attribute(LLVMContextRef context, const char *name) {
  return LLVMCreateEnumAttribute(context, LLVMGetEnumAttributeKindForName(name, strlen(name)), 0);
}

/* The rest of a declared function's name, or NULL if it does not start so. */
static const char *after_prefix(LLVMValueRef function, const char *prefix) {
  size_t length;
  const char *name = LLVMGetValueName2(function, &length);
  bool matches = LLVMIsDeclaration(function) && strncmp(name, prefix, strlen(prefix)) == 0;
  return matches ? name + strlen(prefix) : NULL;
}

static LLVMValueRef word_at(const linker *self, LLVMValueRef words, unsigned index) {
  LLVMValueRef offset = LLVMConstInt(self->word, index, false);
  return LLVMBuildInBoundsGEP2(self->builder, self->word, words, &offset, 1, "");
}

/* The descriptor of a dense array. What the optimiser should know of it is not read from memory. */
static LLVMValueRef build_array(const linker *self, LLVMTypeRef type, LLVMValueRef base,
                                LLVMValueRef words) {
  LLVMBuilderRef builder = self->builder;
  LLVMValueRef array = LLVMConstNull(type);
  array = LLVMBuildInsertValue(builder, array, base, QV_WORD_BLOCK, "");
  array = LLVMBuildInsertValue(builder, array, base, QV_WORD_BASE, "");
  unsigned word = QV_WORD_SHAPE;
  for (unsigned field = QV_WORD_SHAPE; field < LLVMCountStructElementTypes(type); field++) {
    LLVMValueRef list = LLVMGetPoison(LLVMStructGetTypeAtIndex(type, field));
    unsigned rank = (unsigned)LLVMGetArrayLength2(LLVMTypeOf(list));
    for (unsigned axis = 0; axis < rank; axis++, word++) {
      bool is_last_stride = field > QV_WORD_SHAPE && axis + 1 == rank;
      LLVMValueRef entry =
          is_last_stride ? LLVMConstInt(self->word, 1, false)
                         : LLVMBuildLoad2(builder, self->word, word_at(self, words, word), "");
      list = LLVMBuildInsertValue(builder, list, entry, axis, "");
    }
    array = LLVMBuildInsertValue(builder, array, list, field, "");
  }
  return array;
}

static bool yields(LLVMValueRef call) {
  return LLVMGetTypeKind(LLVMTypeOf(call)) == LLVMStructTypeKind;
}

static void expand_site(const linker *self, LLVMValueRef call, LLVMValueRef words) {
  LLVMBuilderRef builder = self->builder;
  LLVMPositionBuilderBefore(builder, call);
  for (unsigned i = FIRST_WORD; i < LLVMGetNumArgOperands(call); i++) {
    LLVMValueRef value = LLVMGetOperand(call, i);
    if (LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMIntegerTypeKind)
      value = LLVMBuildZExtOrBitCast(builder, value, self->word, "");
    LLVMBuildStore(builder, value, word_at(self, words, i - FIRST_WORD));
  }
  LLVMValueRef arguments[] = {LLVMGetOperand(call, HOST), LLVMGetOperand(call, SITE), words};
  LLVMValueRef perform = LLVMBuildLoad2(builder, self->pointer, arguments[HOST], "perform");
  LLVMValueRef base = LLVMBuildCall2(builder, self->perform, perform, arguments, 3, "");
  if (after_prefix(LLVMGetCalledValue(call), QV_FAILING_SITE_PREFIX))
    LLVMAddCallSiteAttribute(base, (LLVMAttributeIndex)LLVMAttributeFunctionIndex,
                             qv_llvm_attribute(self->context, "noreturn"));
  if (yields(call)) {
    /* Arrays that are written never overlap, so loops over them vectorise without tests. */
    LLVMAddCallSiteAttribute(base, LLVMAttributeReturnIndex,
                             qv_llvm_attribute(self->context, "noalias"));
    LLVMReplaceAllUsesWith(call, build_array(self, LLVMTypeOf(call), base, words));
  }
  LLVMInstructionEraseFromParent(call);
}

static size_t words_of(LLVMValueRef call) {
  size_t given = LLVMGetNumArgOperands(call) - FIRST_WORD;
  size_t yielded = yields(call) ? qv_array_words(QV_VIEW_MAX_RANK) : 0;
  return given > yielded ? given : yielded;
}

static void expand_sites(const linker *self, LLVMValueRef function) {
  QV_ARRAY(LLVMValueRef) calls = {0};
  size_t word_count = 1;
  for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
       block = LLVMGetNextBasicBlock(block))
    for (LLVMValueRef at = LLVMGetFirstInstruction(block); at; at = LLVMGetNextInstruction(at)) {
      if (!LLVMIsACallInst(at) || !after_prefix(LLVMGetCalledValue(at), QV_SITE_PREFIX)) continue;
      QV_PUSH(calls, at);
      if (words_of(at) > word_count) word_count = words_of(at);
    }
  LLVMPositionBuilderBefore(self->builder,
                            LLVMGetFirstInstruction(LLVMGetFirstBasicBlock(function)));
  LLVMValueRef words =
      LLVMBuildAlloca(self->builder, LLVMArrayType2(self->word, word_count), "words");
  for (size_t i = 0; i < calls.count; i++) expand_site(self, calls.items[i], words);
  free(calls.items);
}

static void rename_function(LLVMValueRef function, const char *prefix, const char *name,
                            size_t length) {
  char text[256];
  snprintf(text, sizeof text, "%s%.*s", prefix, (int)(length < 200 ? length : 200), name);
  LLVMSetValueName2(function, text, strlen(text));
}

/* They set errno at most, which nothing reads. */
static void name_libm(const linker *self, LLVMValueRef function, const char *name) {
  static const char *const attributes[] = {"memory", "nounwind", "willreturn"};
  rename_function(function, "", name, strcspn(name, "."));
  for (size_t i = 0; i < QV_COUNT_OF(attributes); i++)
    LLVMAddAttributeAtIndex(function, (LLVMAttributeIndex)LLVMAttributeFunctionIndex,
                            qv_llvm_attribute(self->context, attributes[i]));
}

void qv_llvm_link_calls(LLVMModuleRef module, const char *entry) {
  LLVMContextRef context = LLVMGetModuleContext(module);
  linker self = {context, LLVMCreateBuilderInContext(context), LLVMInt64TypeInContext(context),
                 LLVMPointerTypeInContext(context, 0), NULL};
  LLVMTypeRef parameters[] = {self.pointer, LLVMInt32TypeInContext(context), self.pointer};
  self.perform = LLVMFunctionType(self.pointer, parameters, QV_COUNT_OF(parameters), false);
  LLVMValueRef start = LLVMGetNamedFunction(module, entry);
  /* A function of the module may be called "sin" or "memcpy", and LLVM must not take it for that.
   */
  for (LLVMValueRef at = LLVMGetFirstFunction(module); at; at = LLVMGetNextFunction(at)) {
    if (LLVMIsDeclaration(at)) continue;
    expand_sites(&self, at);
    size_t length;
    const char *name = LLVMGetValueName2(at, &length);
    rename_function(at, "f.", name, length);
    LLVMSetLinkage(at, at == start ? LLVMExternalLinkage : LLVMInternalLinkage);
    LLVMSetComdat(at, NULL);
  }
  rename_function(start, QV_ENTRY_SYMBOL, "", 0);
  for (LLVMValueRef at = LLVMGetFirstFunction(module), next; at; at = next) {
    next = LLVMGetNextFunction(at);
    const char *libm = after_prefix(at, QV_LIBM_PREFIX);
    if (libm)
      name_libm(&self, at, libm);
    else if (after_prefix(at, QV_SITE_PREFIX))
      LLVMDeleteFunction(at);
  }
  LLVMDisposeBuilder(self.builder);
}
