/* The profile's part on contraction and compression. It is empty for a run that had neither. */
#ifndef QV_QRUN_RUN_PROFILE_TENSORS_H
#define QV_QRUN_RUN_PROFILE_TENSORS_H

#include "base/prose.h"
#include "qvmap/profile.h"

void qv_tensors_profile_add_text(qv_prose *text, const qv_profile *totals);

/* Members of an object, each followed by a comma. */
void qv_tensors_profile_add_json(qv_prose *text, const qv_profile *totals);

#endif
