/* Gathers phases into as few tables as it can. A phase may stand anywhere between two gates that it
 * conflicts with. The one that is due first opens a table there, and those due next fill it. */
#include "plan/planner.h"

#include <math.h>
#include <stdlib.h>

enum {
  REACH = 128,    /* gates that a phase may move across, and phases that a table looks at */
  SMALL_BITS = 6, /* a table with this many distinct entries stays in the first cache */
};

typedef struct term {
  const qv_frame_op *op;
  size_t earliest, due; /* the gates that it may stand before */
  size_t order;
} term;

typedef struct table {
  const qv_twist *twist;
  qv_span forms;
  const qv_frame_op *terms[QV_MAX_TABLE_PHASES];
  size_t count;
  double variety; /* a bound on the distinct entries */
  int small_bits, variety_bits;
  bool varies; /* from row to row */
} table;

static int compare_terms(const void *left, const void *right) {
  const term *a = left, *b = right;
  if (a->due != b->due) return a->due < b->due ? -1 : 1;
  return a->order < b->order ? -1 : 1;
}

static bool has_lanes(const qv_planner *planner, const qv_frame_op *op) {
  return qv_lane_part(planner, op->all_reads) != 0;
}

/* k phases of one angle give k + 1 products between them, not 2^k. */
static double added_variety(const qv_planner *planner, const table *t, const qv_frame_op *op) {
  if (op->start) return 2;
  if (has_lanes(planner, op)) return (double)QV_BIT(QV_MIN(op->condition_count, QV_MAX_TABLE_BITS));
  double same = 0;
  for (size_t i = 0; i < t->count; i++) {
    const qv_frame_op *other = t->terms[i];
    same += !other->start && !has_lanes(planner, other) && other->angle.value == op->angle.value &&
            other->angle.factor == op->angle.factor;
  }
  return (same + 2) / (same + 1);
}

/* Filling a table must stay cheap beside applying it. */
static int small_bits(const qv_plan *plan, int stage_bits) {
  if (!plan->geometry.lists_actions && plan->vector_bits <= SMALL_BITS) return stage_bits;
  int margin = plan->geometry.lists_actions ? plan->geometry.table_margin : 3;
  return QV_MIN(QV_MAX(stage_bits - margin, 3), SMALL_BITS);
}

static bool try_add(const qv_planner *planner, table *t, const qv_frame_op *op) {
  if (t->count > 0 &&
      QV_MAX(op->condition_count, t->terms[0]->condition_count) > QV_MAX_TABLE_CONDITIONS)
    return false;
  int rank = t->forms.rank, small = t->small_bits;
  bool varies = t->varies || op->start || op->angle.value != QV_NO_VALUE;
  /* No row fills a constant table, so it may cover a GPU's group at any size of the state. */
  if (!varies && planner->plan->geometry.lists_actions && !planner->is_backward)
    small = QV_MAX(small, planner->plan->geometry.register_bits);
  for (uint32_t i = 0; i < op->condition_count; i++)
    qv_span_add(&t->forms,
                qv_vector_part(planner, qv_twisted_form(planner, t->twist, op->forms[i])));
  double variety = t->variety * added_variety(planner, t, op);
  bool repeats = t->forms.rank <= QV_MAX_TABLE_BITS && variety <= (double)QV_BIT(t->variety_bits);
  if (t->count > 0 && t->forms.rank > small && !repeats) {
    t->forms.rank = rank;
    return false;
  }
  t->variety = variety;
  t->varies = varies;
  t->terms[t->count++] = op;
  return true;
}

static qv_task open_table(qv_planner *planner, term *terms, size_t count, qv_task place) {
  table t;
  t.twist = place.twist;
  t.forms.rank = 0;
  t.count = 0;
  t.varies = false;
  t.variety = 1;
  t.small_bits = small_bits(planner->plan, place.stage->basis.rank);
  t.variety_bits = QV_MIN(t.small_bits + planner->plan->geometry.lists_actions, SMALL_BITS);
  size_t due = terms[0].due;
  for (size_t i = 0; i < QV_MIN(count, REACH) && t.count < QV_MAX_TABLE_PHASES; i++)
    if (terms[i].op && terms[i].earliest <= due && try_add(planner, &t, terms[i].op))
      terms[i].op = NULL;
  place.gate = NULL;
  place.phases = qv_arena_copy(planner->scratch, (const void *)t.terms, t.count, sizeof(void *));
  place.phase_count = t.count;
  return place;
}

/* A factor that shrinks comes before its fork, so that no amplitude outgrows the norm. `taken` has
 * the bits of range that such factors may hold at each gate, and it goes back only so far. */
static void bound_shrinking(term *t, double *taken) {
  double bits = -log2(fabs(t->op->angle.factor));
  size_t first = t->due;
  while (first > t->earliest && taken[first - 1] + bits <= QV_MAX_SHRINKING_BITS)
    taken[--first] += bits;
  taken[t->due] += bits;
  t->earliest = first;
}

void qv_place_phases(qv_planner *planner, const qv_tasks *gates, const qv_op_list *phases,
                     const size_t *places, bool more_follows) {
  size_t end = gates->count - 1, count = 0;
  term *terms = QV_NEW(planner->scratch, term, phases->count);
  double *taken = QV_NEW(planner->scratch, double, gates->count);
  for (size_t i = 0; i < phases->count; i++) {
    term t = {phases->data[i], places[i], places[i], i};
    while (t.earliest > 0 && places[i] - t.earliest < REACH &&
           !qv_reads_flip_of(t.op, gates->data[t.earliest - 1].gate))
      t.earliest--;
    if (t.op->shrinks) bound_shrinking(&t, taken);
    while (!t.op->shrinks && t.due < end && t.due - places[i] < REACH &&
           !qv_reads_flip_of(t.op, gates->data[t.due].gate))
      t.due++;
    if (t.due < end || more_follows || t.op->start) terms[count++] = t;
  }
  qsort(terms, count, sizeof *terms, compare_terms);

  for (size_t gate = 0, next = 0; gate <= end; gate++) {
    for (; next < count && terms[next].due == gate; next++)
      if (terms[next].op)
        QV_PUSH(planner->scratch, planner->tasks,
                open_table(planner, &terms[next], count - next, gates->data[gate]));
    QV_PUSH(planner->scratch, planner->tasks, gates->data[gate]);
  }
}
