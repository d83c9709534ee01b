/* Lets a controlled Y rotation carry a plain one of the same target. Where the control holds, the
 * two are then one product, and elsewhere the plain one is alone: three operations, and not four.
 */
#include "plan/planner.h"

enum { REACH = 8 };

static bool is_y_rotation(const qv_frame_op *op, uint32_t conditions) {
  return op && op->primitive == QV_PRIMITIVE_ROTATE_Y && op->condition_count == conditions &&
         !op->forks && !op->carries;
}

/* The place of a plain rotation that can move to ops[place] from that side, or else `place`. */
static size_t find_load(const qv_part *group, size_t place, ptrdiff_t step) {
  const qv_frame_op *carrier = group->ops[place];
  qv_frame_op plain = *carrier;
  plain.forms++;
  plain.read_count = 1;
  for (size_t i = place + (size_t)step, left = REACH; i < group->op_count && left;
       i += (size_t)step, left--) {
    const qv_frame_op *op = group->ops[i];
    if (is_y_rotation(op, 0) && op->flips[0] == plain.flips[0] &&
        !((op->forms[0] ^ plain.forms[0]) & ~QV_FORM_NOT))
      return i;
    if (op && qv_ops_conflict(op, &plain)) break;
  }
  return place;
}

void qv_carry_rotations(qv_planner *planner, qv_part *group) {
  for (size_t place = 0; place < group->op_count; place++) {
    if (!is_y_rotation(group->ops[place], 1)) continue;
    size_t load = find_load(group, place, 1);
    if (load == place) load = find_load(group, place, -1);
    if (load == place) continue;
    qv_frame_op both = *group->ops[place];
    const qv_frame_op *plain = group->ops[load];
    both.carries = true;
    both.other_angle = qv_scaled_times(plain->angle, plain->forms[0] == both.forms[1] ? 1 : -1);
    group->ops[place] = qv_arena_copy(planner->scratch, &both, 1, sizeof both);
    group->ops[load] = NULL;
  }
  size_t kept = 0;
  for (size_t i = 0; i < group->op_count; i++)
    if (group->ops[i]) group->ops[kept++] = group->ops[i];
  group->op_count = kept;
}
