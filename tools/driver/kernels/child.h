/* The generator runs in a process of its own. So a run's process never holds LLVM's locks across a
 * fork, never exits under its feet, and can end a compile at any moment. */
#ifndef QV_DRIVER_KERNELS_CHILD_H
#define QV_DRIVER_KERNELS_CHILD_H

#include "qvmap/jit.h"

/* It lies beside the plugin. Its arguments are the plugin's path and its parent's process id. */
#define QV_GENERATOR_PROGRAM "qvmap_generator"

/* The child's standard input is a file with the plan. It appends this, and then the code or the
 * text of an error. */
typedef struct qv_child_answer {
  uint64_t size, has_failed;
} qv_child_answer;

/* child.c. `library_path` is a variable for the child's environment, or NULL. */
qv_status qv_generate_in_child(const qv_kernel_order *order, const char *library_path,
                               qv_kernel_code *out_code);

/* The plugin's export, which the child calls. The message is from malloc, as the code is. */
#define QV_GENERATOR_ENTRY_NAME "qv_generate_kernels_1"
__attribute__((visibility("default"))) bool
qv_generate_kernels_1(const void *plan, size_t size, qv_kernel_code *out_code_or_message);

#endif
