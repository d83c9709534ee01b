/* Keeps the finished slices of a long row in the checkpoint, and hands them back to the runtime. */
#ifndef QV_QRUN_RESUME_SLICES_H
#define QV_QRUN_RESUME_SLICES_H

#include "resume/checkpoint.h"
#include "tensor/keeper.h"

/* Whether the row must be a chunk of its own, since only such a one is saved or resumed midway. */
bool qv_checkpoint_wants_row_alone(const qv_checkpoint *checkpoint, uint64_t row,
                                   const qv_executable_info *info);

void qv_checkpoint_restore_slices(const qv_checkpoint *checkpoint, uint64_t row,
                                  qv_slice_sums *sums);

/* No other thread may be saving. */
void qv_checkpoint_save_slices(qv_checkpoint *checkpoint, uint64_t row, const qv_slice_sums *sums);

#endif
