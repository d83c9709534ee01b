/* The plans that a program's runs would order kernels for, without running it. */
#ifndef QV_CPU_SPECIAL_FORESEE_H
#define QV_CPU_SPECIAL_FORESEE_H

#include "qvmap/executable.h"

typedef struct qv_plan_visitor {
  qv_status (*visit)(void *user, const void *plan, size_t size);
  void *user;
} qv_plan_visitor;

/* For this processor's caches, with AVX2 and with AVX-512, even if it has neither. */
qv_status qv_foresee_plans(const qv_program *program, const qv_request *request,
                           qv_plan_visitor visitor);

#endif
