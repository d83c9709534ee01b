/* What the mock driver's files share. One lock guards it all. */
#ifndef QV_CUDA_TESTS_MOCK_STATE_H
#define QV_CUDA_TESTS_MOCK_STATE_H

#include "cuda/engine/emulator/ptx.h"
#include "mock.h"

struct CUctx_st {
  int gpu, references;
  CUresult broken;
  size_t used_bytes;
  CUstream legacy_stream;
};

struct CUfunc_st {
  CUcontext context; /* NULL until it is loaded */
  int kernel, shared_bytes;
  const qv_ptx_program *program;
};

typedef struct mock_allocation {
  struct mock_allocation *next;
  char *data;
  size_t bytes;
  CUcontext context;
  bool is_pinned, is_hidden;
} mock_allocation;

typedef struct mock_state {
  mock_settings settings;
  mock_counts counts;
  struct CUctx_st contexts[MOCK_MAX_GPUS];
  int kernels_before_crash; /* negative for none */
} mock_state;

extern mock_state mock;
extern _Thread_local CUcontext mock_current;

/* What a call needs. One that gives something back is never made to fail. */
typedef enum mock_need { MOCK_ANYTIME, MOCK_INITIALISED, MOCK_CONTEXT, MOCK_GIVES_BACK } mock_need;

CUresult mock_enter(const char *name, mock_need need);
void mock_leave(const CUresult *entered);

/* Holds the lock until the function returns, which it does at once if the call is to fail. */
#define MOCK_CALL(need)                                                                            \
  __attribute__((cleanup(mock_leave))) const CUresult entered = mock_enter(__func__, need);        \
  if (entered != CUDA_SUCCESS) return entered

/* Lets other threads into the driver meanwhile. */
void mock_wait_while(const bool *setting);

/* Zeroed, and counted as live until it is dropped. */
void *mock_create(size_t bytes);
void mock_drop(void *object);

const mock_allocation *mock_find(CUdeviceptr address);
/* Opens hidden memory for a kernel or a copy, or closes it again. */
void mock_show_memory(bool shows);

/* queue.c */
CUresult mock_enqueue_copy(CUstream stream, const CUDA_MEMCPY2D *copy, unsigned kind);
void mock_finish_context(CUcontext context);
void mock_drop_legacy_stream(CUcontext context);

#endif
