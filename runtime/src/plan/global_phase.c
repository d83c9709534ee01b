/* The factor that the passes leave out, as no probability shows it. Amplitudes need it back. */
#include "plan/planner.h"

#include <math.h>

static void multiply(qv_global_phase *phase, double real, double imag) {
  double old_real = phase->real;
  phase->real = old_real * real - phase->imag * imag;
  phase->imag = old_real * imag + phase->imag * real;
}

void qv_omit_phase(qv_planner *planner, qv_angle angle) {
  if (!planner->plan->has_amplitudes) return;
  if (angle.value == QV_NO_VALUE)
    multiply(&planner->plan->phase, qv_snap(cos(angle.factor)), qv_snap(sin(angle.factor)));
  else
    QV_PUSH(planner->scratch, planner->omitted_angles, angle);
}

void qv_omit_cosine(qv_planner *planner, qv_angle angle) {
  if (!planner->plan->has_amplitudes) return;
  if (angle.value == QV_NO_VALUE)
    multiply(&planner->plan->phase, copysign(1, cos(angle.factor)), 0);
  else
    QV_PUSH(planner->scratch, planner->omitted_cosines, angle);
}

void qv_plan_global_phase(qv_planner *planner) {
  qv_plan *plan = planner->plan;
  plan->phase.angles = QV_KEEP(&plan->arena, planner->omitted_angles);
  plan->phase.angle_count = planner->omitted_angles.count;
  plan->phase.cosines = QV_KEEP(&plan->arena, planner->omitted_cosines);
  plan->phase.cosine_count = planner->omitted_cosines.count;
}
