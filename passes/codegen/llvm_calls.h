/* The step between MLIR's translation and LLVM's optimiser. */
#ifndef QV_PASSES_CODEGEN_LLVM_CALLS_H
#define QV_PASSES_CODEGEN_LLVM_CALLS_H

#include "llvm-c/Core.h"

/* The module's one external definition, a qv_machine_code. */
#define QV_ENTRY_SYMBOL "qv_entry"

/* Turns the calls of sites into the contract's, and gives every function its final name. */
void qv_llvm_link_calls(LLVMModuleRef module, const char *entry);

/* An attribute that takes no value. */
LLVMAttributeRef qv_llvm_attribute(LLVMContextRef context, const char *name);

#endif
