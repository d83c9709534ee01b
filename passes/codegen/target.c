#include "passes/target.h"

#include "llvm-c/Core.h"

#include <pthread.h>

static void start_llvm(void) {
  LLVMInitializeNativeTarget();
  LLVMInitializeNativeAsmPrinter();
}

void qv_target_start(void) {
  static pthread_once_t started = PTHREAD_ONCE_INIT;
  pthread_once(&started, start_llvm);
}

LLVMTargetMachineRef qv_target_create_for(const char *processor, const char *features,
                                          LLVMCodeGenOptLevel level, char **out_message) {
  qv_target_start();
  char *triple = LLVMGetDefaultTargetTriple();
  LLVMTargetRef kind;
  LLVMTargetMachineRef target = NULL;
  if (!LLVMGetTargetFromTriple(triple, &kind, out_message))
    target = LLVMCreateTargetMachine(kind, triple, processor, features, level, LLVMRelocPIC,
                                     LLVMCodeModelSmall);
  LLVMDisposeMessage(triple);
  return target;
}

LLVMTargetMachineRef qv_target_create(bool is_portable, LLVMCodeGenOptLevel level,
                                      char **out_message) {
  if (is_portable) return qv_target_create_for("", "", level, out_message);
  char *processor = LLVMGetHostCPUName(), *features = LLVMGetHostCPUFeatures();
  LLVMTargetMachineRef target = qv_target_create_for(processor, features, level, out_message);
  LLVMDisposeMessage(processor);
  LLVMDisposeMessage(features);
  return target;
}

void qv_target_adopt(LLVMTargetMachineRef target, LLVMModuleRef module) {
  char *triple = LLVMGetTargetMachineTriple(target);
  LLVMSetTarget(module, triple);
  LLVMDisposeMessage(triple);
  LLVMTargetDataRef layout = LLVMCreateTargetDataLayout(target);
  LLVMSetModuleDataLayout(module, layout);
  LLVMDisposeTargetData(layout);
}
