/* Whether a run is the one that a checkpoint was made of. */
#ifndef QV_QRUN_RESUME_CHANGES_H
#define QV_QRUN_RESUME_CHANGES_H

#include "base/prose.h"
#include "resume/journal.h"

/* Whether the two runs may round differently on the same inputs. */
bool qv_arithmetic_differs(const qv_journal_head *earlier, const qv_journal_head *now);

/* Adds to `text` what differs, as in "the circuit has changed". False if nothing does. With
 * `is_part`, the results are sums over some of the slices, and so depend on the plan. */
bool qv_describe_changes(qv_prose *text, const qv_journal_head *earlier, const qv_journal_head *now,
                         bool is_part);

#endif
