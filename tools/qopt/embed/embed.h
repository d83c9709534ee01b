/* --emit=object and --emit=header: a module as a C function. */
#ifndef QOPT_EMBED_EMBED_H
#define QOPT_EMBED_EMBED_H

#include "options.h"
#include "passes/codegen.h"
#include "passes/lower.h"
#include "tier/precompiled.h"

/* Runs the pipeline, and writes what the options ask for. False after an error. */
bool qopt_embed(MlirModule module, const qopt_options *options, FILE *out);

/* The file's name without its folder and extension, with _ for what no identifier may hold. */
void qopt_name_from_path(const char *path, char *out_name, size_t size);

/* Why a C function cannot have that name, or NULL if it can. */
const char *qopt_name_fault(const char *name);

/* What the two writers get. */
typedef struct qopt_embedding {
  const char *name;
  MlirOperation module; /* for errors */
  const qv_lowered *circuit;
  uint32_t result_bits;
  /* Or else a function. If it has code, the object is built in that code's module. */
  const qv_image *image;
  LLVMValueRef code;
  bool has_rows; /* its first parameter, which stands for every dynamic extent */
  bool has_kernels;
} qopt_embedding;

/* The caller frees the bytes, also after an error. */
bool qopt_compile_kernels(const qopt_embedding *embedding, qv_precompiled *out_precompiled);

void qopt_write_header(const qopt_embedding *embedding, FILE *out);

/* False after an error. */
bool qopt_write_object(const qopt_embedding *embedding, const void *package, size_t size,
                       FILE *out);

#endif
