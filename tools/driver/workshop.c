#include "workshop.h"

#include "support/array.h"

#include <malloc.h>
#include <stdatomic.h>
#include <stdlib.h>

/* A context frees no attribute, so it is replaced once it may hold a few megabytes of them. By then
 * a new one costs a small part of the compiles that it has served. */
enum { MAX_LOAD = 1 << 14, LOAD_OF_A_MODULE = 16, BYTES_A_LOAD = 64 };

typedef struct qv_kept_context {
  MlirContext context;
  size_t load; /* in ops */
} kept_context;

/* Whoever takes it has it alone, and other threads meanwhile make their own. */
static _Atomic(kept_context *) spare;
static atomic_size_t context_count;

void qv_workshop_open(const qv_source *source, qv_diagnostic_sink sink, qv_workshop *out_workshop) {
  kept_context *kept = atomic_exchange(&spare, NULL);
  if (!kept) {
    kept = qv_allocate(1, sizeof *kept);
    kept->context = qv_dialect_context_create();
    context_count++;
  }
  out_workshop->kept = kept;
  out_workshop->places = qv_places_open(kept->context);
  qv_session_attach(kept->context, source, sink, &out_workshop->session);
}

void qv_workshop_close(qv_workshop *workshop) {
  kept_context *kept = workshop->kept;
  size_t load = LOAD_OF_A_MODULE + qv_places_op_count(workshop->places) +
                (workshop->session.source->length / BYTES_A_LOAD);
  qv_places_close(workshop->places);
  qv_session_detach(&workshop->session);
  kept->load += load;
  if (kept->load <= MAX_LOAD) kept = atomic_exchange(&spare, kept);
  if (kept) mlirContextDestroy(kept->context);
  free(kept);
  /* The IR was many small blocks, which the C library would keep while the states are mapped. */
  if (load > MAX_LOAD) malloc_trim(0);
}

size_t qv_workshop_context_count(void) { return context_count; }
