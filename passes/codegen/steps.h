/* The steps of code generation, and the state that they share. They first put the module into
 * *hosted form*: the entry has no arguments or results, and each site is an op "qv.host". That
 * becomes a script if it can, and else machine code. */
#ifndef QV_PASSES_CODEGEN_STEPS_H
#define QV_PASSES_CODEGEN_STEPS_H

#include "mlir-c/Diagnostics.h"
#include "passes/codegen.h"
#include "passes/lower.h"
#include "support/builder.h"
#include "support/graph.h"
#include "support/map.h"

/* An image, and what its pointers lead to. */
typedef struct qv_owned_image {
  qv_image image;
  QV_ARRAY(qv_site) sites;
  QV_ARRAY(qv_constant) constants;
  QV_ARRAY(qv_image_circuit) circuits;
  QV_ARRAY(qv_lowered *) lowered;
  QV_ARRAY(void *) blocks;
  qv_machine *machine;
} qv_owned_image;

/* With this tag, a callee maps to the number of its inputs. */
enum { QV_INPUT_COUNT_TAG = 1 };

typedef struct qv_codegen {
  MlirContext context;
  MlirOperation module, entry;
  MlirLocation location; /* the entry's */
  qv_owned_image *owned;
  MlirSymbolTable symbols;
  qv_map circuit_of_callee, constant_of_name, block_of_file;
  bool has_hot_loop;
  LLVMValueRef *out_code; /* NULL unless it is for an object file */
} qv_codegen;

/* Memory that lives as long as the image: a copy of `data`, or zeros if that is NULL. */
void *qv_codegen_keep(qv_codegen *self, const void *data, size_t count, size_t item_size);
const char *qv_codegen_keep_text(qv_codegen *self, const char *text);
qv_location qv_codegen_keep_location(qv_codegen *self, MlirLocation location);

/* All ops inside `root`, each after those in its regions. The caller frees the items. */
qv_op_list qv_codegen_list(MlirOperation root);

/* The op that `op`'s attribute of that name refers to. */
MlirOperation qv_codegen_symbol(const qv_codegen *self, MlirOperation op, const char *attribute);

/* The function that holds `op`. */
MlirOperation qv_codegen_function_of(MlirOperation op);

/* The scalars come first among the operands. `yielded` is a dense memref type, or null. */
MlirOperation qv_codegen_site(qv_codegen *self, qv_builder builder, qv_site site, size_t count,
                              const MlirValue *operands, MlirType yielded);

/* Replaces an op without results by a site with its operands. */
void qv_codegen_replace_by_site(qv_codegen *self, MlirOperation op, qv_site site);

/* A site that runs only where `condition` holds, and is then sure to fail. */
void qv_codegen_fail_if(qv_codegen *self, qv_builder builder, MlirValue condition, qv_site site,
                        size_t count, const MlirValue *scalars);

/* The site's array as a memref of `type`. Null after an error at `op`. */
MlirValue qv_codegen_yield(qv_codegen *self, qv_builder builder, qv_site site, size_t count,
                           const MlirValue *operands, MlirType type);

/* NULL if no site yielded it. The pointer lasts until the next site is added. */
qv_site *qv_codegen_site_of(qv_codegen *self, MlirValue value);
uint32_t qv_codegen_site_number(MlirOperation site);

static inline bool qv_codegen_is_array(MlirValue value) {
  return mlirTypeIsAMemRef(mlirValueGetType(value));
}

/* False if no qv_dtype stands for the element type. */
bool qv_codegen_dtype(MlirType element, qv_dtype *out_dtype);

/* Of a checked memref or scalar type. */
qv_shape qv_codegen_shape(MlirType type);

/* UINT64_MAX if an extent is dynamic, or it overflows. */
uint64_t qv_codegen_bytes(MlirType type);

MlirValue qv_codegen_extent(qv_builder builder, MlirValue array, int64_t axis);

/* `array` has one element. */
MlirValue qv_codegen_load(qv_builder builder, MlirValue array);
void qv_codegen_store(qv_builder builder, MlirValue element, MlirValue array);

/* How a buffer is used, through all of its views. Both err towards true. */
bool qv_codegen_is_written(const qv_codegen *self, MlirValue array);
bool qv_codegen_outlives_block(const qv_codegen *self, MlirValue array);

/* The steps, in order. */

/* Answers Catalyst's tests of whether a buffer is a global. */
void qv_codegen_fold_markers(qv_codegen *self);

/* Lowers the circuits that the entry reaches, and erases them and all that it does not reach. */
bool qv_codegen_prune(qv_codegen *self);

/* Turns away the ops and the types that no later step takes. */
bool qv_codegen_check(qv_codegen *self);

bool qv_codegen_read_signature(qv_codegen *self);
void qv_codegen_host_quantum(qv_codegen *self);

/* False if the op is not a product that the host should compute. */
bool qv_codegen_host_product(qv_codegen *self, MlirOperation op);

/* Checks at run time that the op stays within its arrays. */
void qv_codegen_guard_bounds(qv_codegen *self, MlirOperation op);

bool qv_codegen_host_memory(qv_codegen *self);
bool qv_codegen_host_boundary(qv_codegen *self);

/* Makes failures of assertions, and of divisions that would trap. */
void qv_codegen_guard_arithmetic(qv_codegen *self);

/* False, with no error and nothing changed, if the entry needs machine code. */
bool qv_codegen_script(qv_codegen *self);

/* Replaces the op, if upstream would lower it badly. */
void qv_codegen_expand_maths(MlirOperation op);

/* Ends in the LLVM dialect. Each function gets the host as its last argument, and a site is a call
 * of a function whose name starts with QV_SITE_PREFIX, on the host, its number and its operands. A
 * name that starts with QV_LIBM_PREFIX ends in that of a function of libm. */
bool qv_codegen_to_llvm_dialect(qv_codegen *self);
#define QV_SITE_PREFIX "qv.site."
#define QV_FAILING_SITE_PREFIX QV_SITE_PREFIX "fail"
#define QV_LIBM_PREFIX "qv.libm."

/* Optimises the module, and prints it to `listing`, hands it out, or else loads it. */
bool qv_codegen_machine(qv_codegen *self, FILE *listing);

#endif
