/* A function's state during and between its calls, and the parts of the host that share it. */
#ifndef QV_CALL_FRAME_H
#define QV_CALL_FRAME_H

#include "base/error.h"
#include "compiled/function.h"
#include "compiled/image.h"

#include <setjmp.h>

typedef struct qv_block {
  void *data;
  size_t bytes;
} qv_block;

enum { QV_SPARE_BLOCKS = 16 };

/* The arrays that a call has allocated. Zero is empty. */
typedef struct qv_heap {
  qv_block *live;
  size_t live_count, live_capacity;
  /* Freed, and kept for the next allocation of the same size. */
  qv_block spare[QV_SPARE_BLOCKS];
  size_t spare_count;
  uint64_t live_bytes, limit;
} qv_heap;

typedef struct qv_blas qv_blas;

struct qv_function {
  qv_host host; /* first, so that a site finds the rest */
  qv_image *image;
  void (*destroy_image)(qv_image *image);
  qv_array_type *types; /* of the arguments, then of the results */

  qv_context *context;
  uint32_t threads;
  qv_executable **executables; /* for each circuit, once it has run */
  void **splats;               /* for each constant, once it has been spread out */
  qv_tape *tape;
  qv_blas *blas;
  qv_heap heap;

  /* Room for any site's operands, and for the script. */
  qv_view *views;
  qv_mapped_view *mapped;
  bool *control_values;
  qv_word *words, *registers;

  const qv_call *call;
  qv_view *results; /* the caller gets them only if the call succeeds */
  /* Each row with shots takes the next number, so no two of a call are alike. */
  qv_randomness randomness;
  bool is_seeded;
  qv_call_report report;
  qv_status status;
  jmp_buf on_failure;
};

/* Takes the image, even when it fails for lack of memory and returns NULL. */
qv_function *qv_function_create(qv_image *image, void (*destroy_image)(qv_image *image));

/* Accepts NULL. */
void qv_function_destroy(qv_function *function);

double qv_now(void);

/* Whether a call's arguments and results suit the function. */
qv_status qv_check_call(const qv_function *function, const qv_call *call);

/* The same for the shape that a result turned out to have. */
qv_status qv_check_result(const qv_function *function, size_t index, const qv_view *computed);

bool qv_view_is_dense(const qv_view *view);

/* Of a view whose size is known not to overflow. */
size_t qv_view_bytes(const qv_view *view);

bool qv_same_shape(const qv_view *a, const qv_view *b);

typedef struct qv_shape_text {
  char text[160];
} qv_shape_text;

/* "float64[3, ?]" */
qv_shape_text qv_shape_format(const qv_view *view);

/* The function's qv_host.perform. */
void *qv_perform(qv_host *host, uint32_t site, qv_word *words);

void qv_run_script(qv_function *function);

/* Gives a view that has a shape its strides, and data that free() accepts. */
qv_status qv_heap_allocate(qv_heap *heap, qv_view *view);

/* Ignores what is not a live block. */
void qv_heap_free(qv_heap *heap, void *data);

/* Whether the view is all of a live block, in order. */
bool qv_heap_holds(const qv_heap *heap, const qv_view *view);

/* Hands a live block over to the caller. */
void qv_heap_release(qv_heap *heap, const void *data);

/* Frees every live block, and keeps only small ones spare. */
void qv_heap_reset(qv_heap *heap);
void qv_heap_destroy(qv_heap *heap);

/* Both have one shape and type. */
void qv_copy(const qv_view *from, const qv_view *to);

/* These take a site's arrays from function->views. */
qv_status qv_perform_batch(qv_function *function, const qv_site *site);
qv_status qv_perform_tape(qv_function *function, const qv_site *site, const qv_word *scalars);
qv_status qv_perform_product(qv_function *function, const qv_site *site);

#endif
