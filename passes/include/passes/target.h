/* The machine that LLVM writes code for. Only a program that links qv_codegen may call this. */
#ifndef QV_PASSES_TARGET_H
#define QV_PASSES_TARGET_H

#include "llvm-c/TargetMachine.h"

#include <stdbool.h>

/* Makes the target known to LLVM, as qv_target_create does too. */
void qv_target_start(void);

/* For this processor, or if `is_portable` for any of its architecture. NULL with a message, which
 * the caller ends with LLVMDisposeMessage. */
LLVMTargetMachineRef qv_target_create(bool is_portable, LLVMCodeGenOptLevel level,
                                      char **out_message);

/* The same for a processor and its features, as LLVM names them. */
LLVMTargetMachineRef qv_target_create_for(const char *processor, const char *features,
                                          LLVMCodeGenOptLevel level, char **out_message);

/* Gives the module the target's triple and data layout. */
void qv_target_adopt(LLVMTargetMachineRef target, LLVMModuleRef module);

#endif
