#include "traffic.h"

#include "executable.h"

uint64_t traffic_workspace_bytes(const qv_executable *executable) {
  return qv_executable_describe(executable).workspace_bytes;
}

double traffic_state_bytes(const qv_executable *executable) {
  const qv_plan *plan = executable->bound.plan;
  double states = 0;
  for (size_t i = 0; plan && i < plan->pass_count; i++) states += qv_pass_share(plan, i);
  return 2 * states * (double)qv_executable_describe(executable).state_bytes;
}
