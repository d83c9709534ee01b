/* The part of a profile that says what each rank did. */
#ifndef QV_QRUN_RUN_PROFILE_RANKS_H
#define QV_QRUN_RUN_PROFILE_RANKS_H

#include "base/prose.h"
#include "run/profile.h"

/* These add nothing for a process on its own. The JSON is keys, each with a comma after it. */
void qv_ranks_profile_add_text(qv_prose *text, const qv_run_profile *profile);
void qv_ranks_profile_add_json(qv_prose *text, const qv_run_profile *profile);

#endif
