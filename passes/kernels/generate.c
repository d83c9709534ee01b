/* From a plan's sketches through the vector dialect to machine code. The ops are already in their
 * final form, so no optimiser runs before LLVM's code generator. */
#include "passes/kernels.h"

#include "base/error.h"
#include "kernels/emitter.h"
#include "kernels/flatten.h"
#include "passes/target.h"
#include "support/upstream.h"

#include "mlir-c/Conversion.h"
#include "mlir-c/RegisterEverything.h"
#include "mlir-c/Target/LLVMIR.h"
#include "llvm-c/Core.h"
#include "llvm-c/Support.h"

#include <pthread.h>
#include <stdio.h>

/* The instructions that the first tier demands of a processor, and no more. Without the hints, LLVM
 * takes two shuffles for some flips of the lanes. */
#define AVX2_FEATURES                                                                              \
  "+avx2,+fma,+bmi,+bmi2,+fast-variable-crosslane-shuffle,+fast-variable-perlane-shuffle"
#define AVX512_FEATURES AVX2_FEATURES ",+avx512f,+avx512dq,+avx512vl"

static qv_status failed(const char *cause) {
  return qv_status_create(QV_CODE_UNSUPPORTED, "cannot compile the plan's kernels: %s", cause);
}

static MlirContext create_context(void) {
  static const char *const built[] = {"arith", "func", "llvm", "math", "scf", "vector"};
  MlirDialectRegistry registry = mlirDialectRegistryCreate();
  mlirRegisterAllDialects(registry);
  MlirContext context = mlirContextCreateWithRegistry(registry, false);
  mlirDialectRegistryDestroy(registry);
  mlirRegisterAllLLVMTranslations(context);
  for (size_t i = 0; i < QV_LENGTH(built); i++)
    mlirContextGetOrLoadDialect(context, qv_ref(built[i]));
  return context;
}

static qv_status add_kernels(MlirModule module, qv_byte_source *source, qv_sketch_target target,
                             size_t count) {
  qv_sketch_op ops[QV_MAX_SKETCH_OPS];
  qv_sketch_word words[QV_MAX_SKETCH_WORDS];
  for (size_t i = 0; i < count; i++) {
    qv_sketch sketch = {.ops = ops, .words = words};
    qv_take_sketch(source, target, &sketch);
    if (source->status) break;
    char name[32];
    snprintf(name, sizeof name, QV_KERNEL_PREFIX "%zu", i);
    qv_kernel_add(module, target, &sketch, name);
  }
  return qv_close_frame(source);
}

static void register_passes(void) {
  mlirRegisterConversionSCFToControlFlowPass();
  mlirRegisterConversionConvertToLLVMPass();
  mlirRegisterConversionReconcileUnrealizedCastsPass();
}

static bool lower(MlirModule module) {
  static pthread_once_t registered = PTHREAD_ONCE_INIT;
  pthread_once(&registered, register_passes);
  /* Keeping the means to undo a pattern would nearly double the time. */
  return qv_run_upstream(
      mlirModuleGetOperation(module),
      "convert-scf-to-cf{allow-pattern-rollback=0},"
      "convert-to-llvm{allow-pattern-rollback=0 filter-dialects=arith,cf,func,math,vector},"
      "reconcile-unrealized-casts");
}

static qv_status emit(LLVMModuleRef module, qv_sketch_target target, size_t count,
                      qv_kernel_code *out_code) {
  const char *features = target.vector_bytes == 64 ? AVX512_FEATURES : AVX2_FEATURES;
  char *message = NULL;
  LLVMMemoryBufferRef object = NULL;
  LLVMTargetMachineRef machine =
      qv_target_create_for("x86-64", features, LLVMCodeGenLevelLess, &message);
  if (machine) qv_target_adopt(machine, module);
  qv_status status = !machine || LLVMTargetMachineEmitToMemoryBuffer(
                                     machine, module, LLVMObjectFile, &message, &object)
                         ? failed(message)
                         : qv_kernels_flatten(LLVMGetBufferStart(object), count, out_code);
  LLVMDisposeMemoryBuffer(object);
  LLVMDisposeMessage(message);
  LLVMDisposeTargetMachine(machine);
  return status;
}

static qv_status compile(MlirModule module, qv_sketch_target target, size_t count,
                         qv_kernel_code *out_code) {
  if (!lower(module)) return failed("they have no lowering");
  LLVMContextRef context = LLVMContextCreate();
  LLVMModuleRef translated = mlirTranslateModuleToLLVMIR(mlirModuleGetOperation(module), context);
  qv_status status =
      translated ? emit(translated, target, count, out_code) : failed("they have no translation");
  /* This ends the module too. */
  LLVMContextDispose(context);
  return status;
}

void qv_skip_needless_llvm_passes(void) {
  static const char *const options[] = {"qvmap",
                                        "-disable-block-placement",
                                        "-disable-branch-fold",
                                        "-disable-cgp",
                                        "-disable-copyprop",
                                        "-disable-early-taildup",
                                        "-disable-lsr",
                                        "-disable-machine-cse",
                                        "-disable-machine-sink",
                                        "-disable-peephole",
                                        "-disable-post-ra",
                                        "-disable-tail-duplicate"};
  LLVMParseCommandLineOptions((int)QV_LENGTH(options), options, "");
}

qv_status qv_generate_cpu_kernels(const void *plan, size_t size, qv_kernel_code *out_code) {
  qv_byte_source source = qv_open_frame(&qv_cpu_plan_format, plan, size);
  size_t count;
  qv_sketch_target target = qv_take_sketch_target(&source, &count);
  MlirContext context = create_context();
  MlirModule module = mlirModuleCreateEmpty(mlirLocationUnknownGet(context));
  qv_status status = add_kernels(module, &source, target, count);
  if (status == QV_OK) status = compile(module, target, count, out_code);
  mlirModuleDestroy(module);
  mlirContextDestroy(context);
  return status;
}
