/* From a verified module on memrefs to code that runs. Only a program that links qv_codegen may
 * call these. They consume the module's content, need a context that has had
 * qv_dialect_add_upstream, and fail only after an error has gone to its handlers. `entry` is as for
 * qv_find_entry. */
#ifndef QV_PASSES_CODEGEN_H
#define QV_PASSES_CODEGEN_H

#include "compiled/image.h"
#include "mlir-c/IR.h"
#include "llvm-c/Types.h"

#include <stdio.h>

/* The image keeps nothing of the module or its context. */
qv_image *qv_image_compile(MlirModule module, const char *entry);

/* The same for an object file. `out_code` gets the image's qv_machine_code as a function of LLVM's,
 * optimised for any processor of this architecture, or NULL if the image has a script. The caller
 * owns that function's context. */
qv_image *qv_image_translate(MlirModule module, const char *entry, LLVMValueRef *out_code);

/* Accepts NULL. */
void qv_image_destroy(qv_image *image);

/* Loads the object of an earlier image, and keeps nothing of it. NULL, with no error, if it is for
 * another processor or cannot be linked. */
qv_machine *qv_machine_load(const qv_object *object, qv_machine_code *out_code);

/* Accepts NULL. */
void qv_machine_destroy(qv_machine *machine);

/* Prints the LLVM IR that the JIT would run, optimised for this machine. */
bool qv_emit_llvm(MlirModule module, const char *entry, FILE *out);

#endif
