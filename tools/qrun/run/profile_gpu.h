/* The part of a profile that only a run on a GPU has. */
#ifndef QV_QRUN_RUN_PROFILE_GPU_H
#define QV_QRUN_RUN_PROFILE_GPU_H

#include "base/prose.h"
#include "run/profile.h"

/* Whole lines. */
void qv_gpu_profile_add_text(qv_prose *text, const qv_run_profile *profile);

/* One object. */
void qv_gpu_profile_add_json(qv_prose *text, const qv_run_profile *profile);

#endif
