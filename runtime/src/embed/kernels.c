/* Shows a context the kernels that an object file brings. */
#include "backend.h"
#include "embed/embedded.h"

void qv_embedded_offer_kernels(qv_embedded *embedded) {
  if (!embedded->package.kernels.size) return;
  qv_context_begin_turn(embedded->context);
  embedded->context->precompiled = &embedded->package.kernels;
}

void qv_embedded_withdraw_kernels(qv_embedded *embedded) {
  if (!embedded->package.kernels.size) return;
  embedded->context->precompiled = NULL;
  qv_context_end_turn(embedded->context, QV_OK);
}
