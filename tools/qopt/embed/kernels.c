/* --kernels: compiles now what the embedded program's runs would order from a second tier. */
#include "embed.h"

#include "cpu/special/foresee.h"
#include "passes/kernels.h"
#include "support/array.h"
#include "support/ir.h"

static qv_status add_entry(void *user, const void *plan, size_t size) {
  qv_precompiled *precompiled = user;
  qv_kernel_code code = {0};
  qv_precompiled_find(*precompiled, plan, size, &code);
  bool is_new = !code.bytes;
  qv_status status = is_new ? qv_generate_cpu_kernels(plan, size, &code) : QV_OK;
  if (is_new && status == QV_OK) {
    qv_sink sink = {.size = precompiled->size};
    qv_put_precompiled_entry(&sink, plan, size, code);
    sink = (qv_sink){.data = qv_allocate(sink.size, 1), .capacity = sink.size};
    qv_put_bytes(&sink, precompiled->bytes, precompiled->size);
    qv_put_precompiled_entry(&sink, plan, size, code);
    free((void *)precompiled->bytes);
    *precompiled = (qv_precompiled){sink.data, sink.size};
  }
  free(code.bytes);
  return status;
}

bool qopt_compile_kernels(const qopt_embedding *embedding, qv_precompiled *out_precompiled) {
  const qv_plan_visitor visitor = {add_entry, out_precompiled};
  const qv_image *image = embedding->image;
  qv_status status = image ? QV_OK : qv_foresee_plans(embedding->circuit->program, NULL, visitor);
  for (size_t i = 0; image && i < image->circuit_count && status == QV_OK; i++)
    status = qv_foresee_plans(image->circuits[i].program, image->circuits[i].request, visitor);
  bool ok = status == QV_OK ||
            qv_fail(embedding->module, "cannot compile kernels: %s", qv_status_message(status));
  qv_status_destroy(status);
  return ok;
}
