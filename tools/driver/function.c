#include "driver/function.h"

qv_function_info qv_function_describe(const qv_function *function) {
  (void)function;
  return (qv_function_info){0};
}

qv_status qv_function_call(qv_function *function, const qv_call *call, qv_call_report *out_report) {
  (void)function;
  (void)call;
  (void)out_report;
  return qv_status_create(QV_CODE_UNSUPPORTED, "functions on arrays do not run yet");
}
