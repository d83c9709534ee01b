/* Optimises a module for this machine's processor and loads it, or for an object file. */
#include "codegen/llvm_calls.h"
#include "codegen/steps.h"
#include "passes/target.h"

#include "mlir-c/RegisterEverything.h"
#include "mlir-c/Target/LLVMIR.h"
#include "llvm-c/Analysis.h"
#include "llvm-c/DebugInfo.h"
#include "llvm-c/LLJIT.h"
#include "llvm-c/Transforms/PassBuilder.h"

struct qv_machine {
  LLVMOrcLLJITRef jit;
  char fault[256]; /* the first that LLVM reported on the side */
};

/* The part of LLVM's -O2 that loops over arrays need, at a fraction of its time. */
static const char loop_passes[] =
    "function(sroa,early-cse,simplifycfg),cgscc(inline),"
    "function(sroa,early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg,"
    "loop-mssa(loop-rotate,licm),loop(loop-idiom,indvars,loop-deletion),"
    "gvn,instcombine<no-verify-fixpoint>,simplifycfg,loop-mssa(licm),"
    "loop-vectorize<interleave-forced-only>,instcombine<no-verify-fixpoint>,simplifycfg),globaldce";

/* Code without a hot loop is not worth optimising. */
static const char straight_passes[] = "function(sroa,instsimplify,dce)";

static bool fail(const qv_codegen *self, const char *cause) {
  char message[512];
  snprintf(message, sizeof message, "LLVM cannot compile '%s': %s", self->owned->image.name, cause);
  mlirEmitError(self->location, message);
  return false;
}

/* These two take what LLVM returned, and free it. */
static bool fail_with_message(const qv_codegen *self, char *message) {
  fail(self, message);
  LLVMDisposeMessage(message);
  return false;
}

static bool succeeded(const qv_codegen *self, LLVMErrorRef error) {
  if (!error) return true;
  char *message = LLVMGetErrorMessage(error);
  const char *fault = self->owned->machine->fault;
  fail(self, *fault ? fault : message);
  LLVMDisposeErrorMessage(message);
  return false;
}

static void note_fault(qv_machine *machine, const char *message) {
  if (!*machine->fault) snprintf(machine->fault, sizeof machine->fault, "%s", message);
}

/* Without a handler, LLVM ends the process on an error. */
static void note_diagnostic(LLVMDiagnosticInfoRef diagnostic, void *machine) {
  if (LLVMGetDiagInfoSeverity(diagnostic) != LLVMDSError) return;
  char *message = LLVMGetDiagInfoDescription(diagnostic);
  note_fault(machine, message);
  LLVMDisposeMessage(message);
}

static void note_link_error(void *machine, LLVMErrorRef error) {
  char *message = LLVMGetErrorMessage(error);
  note_fault(machine, message);
  LLVMDisposeErrorMessage(message);
}

static bool is_large(LLVMModuleRef module) {
  enum { MANY_INSTRUCTIONS = 4000 };
  size_t count = 0;
  for (LLVMValueRef function = LLVMGetFirstFunction(module); function;
       function = LLVMGetNextFunction(function))
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block))
      for (LLVMValueRef at = LLVMGetFirstInstruction(block); at; at = LLVMGetNextInstruction(at))
        count++;
  return count > MANY_INSTRUCTIONS;
}

static bool optimise(const qv_codegen *self, LLVMModuleRef module, LLVMTargetMachineRef target,
                     const char *passes) {
  qv_target_adopt(target, module);
  char *message = NULL;
  if (LLVMVerifyModule(module, LLVMReturnStatusAction, &message))
    return fail_with_message(self, message);
  LLVMDisposeMessage(message);
  LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
  bool ok = succeeded(self, LLVMRunPasses(module, passes, target, options));
  LLVMDisposePassBuilderOptions(options);
  return ok;
}

/* By name, since a program that has loaded qvmap need not have made them global. libm brings the C
 * library, and libgcc_s the conversions of float16. */
static LLVMErrorRef add_libraries(LLVMOrcJITDylibRef library) {
  static const char *const names[] = {"libm.so.6", "libgcc_s.so.1"};
  for (size_t i = 0; i < QV_COUNT_OF(names); i++) {
    LLVMOrcDefinitionGeneratorRef search;
    LLVMErrorRef error =
        LLVMOrcCreateDynamicLibrarySearchGeneratorForPath(&search, names[i], 0, NULL, NULL);
    if (error) return error;
    LLVMOrcJITDylibAddGenerator(library, search);
  }
  return NULL;
}

static LLVMErrorRef link_object(qv_machine *machine, const qv_object *object,
                                qv_machine_code *out_code) {
  LLVMErrorRef error = LLVMOrcCreateLLJIT(&machine->jit, NULL);
  if (error) return error;
  LLVMOrcExecutionSessionSetErrorReporter(LLVMOrcLLJITGetExecutionSession(machine->jit),
                                          note_link_error, machine);
  LLVMOrcJITDylibRef library = LLVMOrcLLJITGetMainJITDylib(machine->jit);
  error = add_libraries(library);
  if (!error)
    error = LLVMOrcLLJITAddObjectFile(
        machine->jit, library,
        LLVMCreateMemoryBufferWithMemoryRangeCopy(object->bytes, object->size, QV_ENTRY_SYMBOL));
  LLVMOrcExecutorAddress address = 0;
  if (!error) error = LLVMOrcLLJITLookup(machine->jit, &address, QV_ENTRY_SYMBOL);
  /* NOLINTNEXTLINE(performance-no-int-to-ptr): the JIT's addresses are integers */
  *out_code = (qv_machine_code)address;
  return error;
}

/* The caller frees it. */
static char *describe_processor(void) {
  char *name = LLVMGetHostCPUName();
  char *features = LLVMGetHostCPUFeatures();
  size_t size = strlen(name) + strlen(features) + 2;
  char *text = qv_allocate(size, 1);
  snprintf(text, size, "%s %s", name, features);
  LLVMDisposeMessage(name);
  LLVMDisposeMessage(features);
  return text;
}

static bool load(qv_codegen *self, LLVMModuleRef module, LLVMTargetMachineRef target) {
  qv_machine *machine = self->owned->machine;
  qv_image *image = &self->owned->image;
  char *message = NULL;
  LLVMMemoryBufferRef file;
  if (LLVMTargetMachineEmitToMemoryBuffer(target, module, LLVMObjectFile, &message, &file))
    return fail_with_message(self, message);
  char *processor = describe_processor();
  size_t size = LLVMGetBufferSize(file);
  image->object = (qv_object){qv_codegen_keep(self, LLVMGetBufferStart(file), size, 1), size,
                              qv_codegen_keep_text(self, processor)};
  free(processor);
  LLVMDisposeMemoryBuffer(file);
  if (!succeeded(self, link_object(machine, &image->object, &image->machine_code))) return false;
  return !*machine->fault || fail(self, machine->fault);
}

qv_machine *qv_machine_load(const qv_object *object, qv_machine_code *out_code) {
  char *processor = describe_processor();
  bool is_ours = strcmp(processor, object->processor) == 0;
  free(processor);
  if (!is_ours) return NULL;
  qv_target_start();
  qv_machine *machine = qv_allocate(1, sizeof *machine);
  LLVMErrorRef error = link_object(machine, object, out_code);
  if (!error && !*machine->fault) return machine;
  LLVMConsumeError(error);
  qv_machine_destroy(machine);
  return NULL;
}

static bool print(LLVMModuleRef module, FILE *listing) {
  char *text = LLVMPrintModuleToString(module);
  fputs(text, listing);
  LLVMDisposeMessage(text);
  return true;
}

static bool compile(qv_codegen *self, LLVMModuleRef module, FILE *listing) {
  LLVMStripModuleDebugInfo(module);
  qv_llvm_link_calls(module, self->owned->image.name);
  bool loops = self->has_hot_loop;
  char *message = NULL;
  LLVMTargetMachineRef target = qv_target_create(
      self->out_code != NULL, loops ? LLVMCodeGenLevelLess : LLVMCodeGenLevelNone, &message);
  if (!target) return fail_with_message(self, message);
  bool ok = optimise(self, module, target, loops ? loop_passes : straight_passes);
  /* It halves the time, and still leaves blocks with vectors to the thorough selector. */
  if (is_large(module)) LLVMSetTargetMachineFastISel(target, true);
  if (ok && self->out_code)
    *self->out_code = LLVMGetNamedFunction(module, QV_ENTRY_SYMBOL);
  else if (ok)
    ok = listing ? print(module, listing) : load(self, module, target);
  LLVMDisposeTargetMachine(target);
  return ok;
}

bool qv_codegen_machine(qv_codegen *self, FILE *listing) {
  self->owned->machine = qv_allocate(1, sizeof(qv_machine));
  mlirRegisterAllLLVMTranslations(self->context);
  LLVMContextRef context = LLVMContextCreate();
  LLVMContextSetDiagnosticHandler(context, note_diagnostic, self->owned->machine);
  LLVMModuleRef module = mlirTranslateModuleToLLVMIR(self->module, context);
  bool ok = module ? compile(self, module, listing) : fail(self, "it has no translation");
  /* This ends the module too. */
  if (!ok || !self->out_code) LLVMContextDispose(context);
  return ok;
}

void qv_machine_destroy(qv_machine *machine) {
  if (!machine) return;
  if (machine->jit) LLVMConsumeError(LLVMOrcDisposeLLJIT(machine->jit));
  free(machine);
}
