/* The step that draws and tallies, compiled for AVX2. Without FMA, it rounds as the portable one.
 */
#include "shots/crew.h"

void qv_tally_step_run_avx2(const qv_shot_job *job, const qv_shot_step *step, uint64_t row,
                            uint64_t first, uint64_t end) {
  qv_tally_step_run(job, step, row, first, end);
}
