/* An embedded program's own context, which notices memory that lies on a GPU. */
#include "auto/auto.h"
#include "base/error.h"
#include "embed/embedded.h"

#include <link.h>
#include <string.h>

typedef struct library_search {
  unsigned long long loads_seen, loads;
  bool finds_cuda;
} library_search;

static int visit_library(struct dl_phdr_info *library, size_t size, void *user) {
  (void)size;
  library_search *search = user;
  search->loads = library->dlpi_adds;
  if (search->loads == search->loads_seen) return 1;
  search->finds_cuda = strstr(library->dlpi_name, "cuda") != NULL;
  return search->finds_cuda;
}

/* Asking where each buffer lies would take as long as a small call, and none can lie on a GPU until
 * the process has loaded the driver. */
static void watch_for_driver(qv_embedded *embedded) {
  if (!embedded->awaits_driver) return;
  library_search search = {.loads_seen = embedded->library_loads};
  dl_iterate_phdr(visit_library, &search);
  embedded->library_loads = search.loads;
  embedded->awaits_driver = !search.finds_cuda;
  embedded->context->probes_buffers = search.finds_cuda;
}

qv_status qv_embedded_open_context(qv_embedded *embedded) {
  if (!embedded->context) {
    QV_TRY(qv_context_create(NULL, &embedded->context));
    embedded->owns_context = true;
    embedded->awaits_driver = embedded->context->probes_buffers;
    embedded->library_loads = 0;
  }
  watch_for_driver(embedded);
  return QV_OK;
}

bool qv_embedded_finds_on_gpu(const qv_embedded *embedded, const void *data) {
  return data && qv_context_finds_on_gpu(embedded->context, data);
}
