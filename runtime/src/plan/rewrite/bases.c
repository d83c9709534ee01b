/* Takes out changes of basis that are undone later, and merges the rotations that this bares. So a
 * ladder of H, CX and RZ becomes one rotation, and the eight of a double excitation one in all. */
#include "plan/rewrite/turns.h"

#include <string.h>

enum {
  REACH = 512,     /* in turns, of a search for a partner; it keeps the time linear */
  MAX_TURNED = 32, /* between a change of basis and its undoing */
  MAX_PASSED = 32, /* on the way to the turns that merge */
};

/* One way to rewrite the turns, in their places. */
typedef struct draft {
  qv_arena *arena;
  qv_pauli_turn *turns;
  size_t count;
  size_t *ends; /* of the furthest change that starts at each place, in any draft; or 0 */
} draft;

static bool commutes(const qv_pauli_turn *plain, const qv_pauli_turn *other) {
  if (other->kind == QV_TURN_GONE) return true;
  for (int i = 0; i < other->flip_count + other->form_count; i++)
    if (qv_parity(other->masks[i] & (i < other->flip_count ? plain->z : plain->x))) return false;
  return !qv_parity((plain->x & other->z) ^ (plain->z & other->x));
}

/* H, SX and S are such turns. They map Pauli words to Pauli words. */
static bool changes_basis(const qv_pauli_turn *turn) { return turn->eighths % 2 == 1; }

static void remove_turn(qv_pauli_turn *turn) {
  *turn = (qv_pauli_turn){.kind = QV_TURN_GONE, .eighths = -1, .is_changed = true};
}

/* The word W becomes what it is before the change of basis by B: i B W, or minus that. */
static void move_before(qv_pauli_turn *turn, const qv_pauli_turn *basis) {
  uint64_t x = turn->x ^ basis->x, z = turn->z ^ basis->z;
  unsigned power = (unsigned)basis->eighths + qv_parity(basis->x & basis->z) +
                   qv_parity(turn->x & turn->z) - qv_parity(x & z) +
                   2 * qv_parity(basis->z & turn->x);
  turn->x = x;
  turn->z = z;
  turn->is_changed = true;
  if (!(power & 2)) return;
  turn->angle.factor *= -1;
  if (turn->eighths > 0) turn->eighths = (int8_t)(8 - turn->eighths);
}

/* The earlier change of basis about the same word, if only plain turns are in its way; or `last`.
 */
static size_t find_partner(const draft *d, size_t last, int most_turned) {
  const qv_pauli_turn *closer = &d->turns[last];
  for (size_t i = last; i-- > last - QV_MIN(last, REACH);) {
    const qv_pauli_turn *turn = &d->turns[i];
    if (turn->x == closer->x && turn->z == closer->z && changes_basis(turn)) return i;
    if (commutes(closer, turn) || turn->eighths % 2 == 0) continue;
    if (turn->kind != QV_TURN_PLAIN || most_turned-- == 0) break;
  }
  return last;
}

static void cancel_bases(draft *d, int most_turned) {
  for (size_t last = 0; last < d->count; last++) {
    qv_pauli_turn *closer = &d->turns[last];
    size_t first = changes_basis(closer) ? find_partner(d, last, most_turned) : last;
    if (first == last) continue;
    qv_pauli_turn *opener = &d->turns[first];
    for (qv_pauli_turn *turn = opener + 1; turn < closer; turn++)
      if (!commutes(opener, turn)) move_before(turn, opener);
    closer->eighths = (int8_t)((closer->eighths + opener->eighths) % 8);
    closer->angle.factor = closer->eighths * M_PI_4;
    closer->is_changed = true;
    remove_turn(opener);
    d->ends[first] = QV_MAX(d->ends[first], last + 1);
  }
}

/* Turns with one x and one angle, up to its sign. Where their z fill a coset and their signs are a
 * parity on it, they add up where some conditions hold, and cancel everywhere else. */
typedef struct family {
  qv_span differences;
  uint64_t opposed; /* the basis vectors along which the angle changes its sign */
  uint64_t seen;    /* by their coordinates */
  size_t count, places[1 << QV_MAX_TURN_CONDITIONS];
} family;

static bool join(family *f, const qv_pauli_turn *head, const qv_pauli_turn *turn, size_t place) {
  if (turn->angle.value != head->angle.value ||
      fabs(turn->angle.factor) != fabs(head->angle.factor))
    return false;
  bool opposes = turn->angle.factor != head->angle.factor;
  if (qv_span_add(&f->differences, turn->z ^ head->z))
    f->opposed |= (uint64_t)opposes << (f->differences.rank - 1);
  uint64_t coordinates = qv_span_coordinates(&f->differences, turn->z ^ head->z);
  if (f->differences.rank > QV_MAX_TURN_CONDITIONS || f->seen >> coordinates & 1 ||
      qv_parity(coordinates & f->opposed) != opposes)
    return false;
  f->seen |= QV_BIT(coordinates);
  f->places[f->count++] = place;
  return true;
}

/* Returns the rank of the largest whole family whose turns can all move up to the first. */
static int find_family(const draft *d, size_t first, family *f) {
  const qv_pauli_turn *head = &d->turns[first], *passed[MAX_PASSED];
  size_t passed_count = 0;
  int rank = f->differences.rank = 0;
  f->opposed = 0;
  f->seen = f->count = 1;
  for (size_t i = first + 1; i < QV_MIN(d->count, first + REACH); i++) {
    const qv_pauli_turn *turn = &d->turns[i];
    if (turn->kind == QV_TURN_GONE || turn->eighths % 4 == 0) continue;
    if (!commutes(head, turn) || passed_count == MAX_PASSED) break;
    if (turn->kind != QV_TURN_PLAIN || turn->x != head->x) {
      passed[passed_count++] = turn;
      continue;
    }
    for (size_t j = 0; j < passed_count; j++)
      if (!commutes(turn, passed[j])) return rank;
    if (!join(f, head, turn, i)) break;
    if (f->count == QV_BIT(f->differences.rank)) rank = f->differences.rank;
  }
  return rank;
}

static void merge_families(draft *d) {
  family f;
  for (size_t first = 0; first < d->count; first++) {
    qv_pauli_turn *head = &d->turns[first];
    bool may_lead = head->kind == QV_TURN_PLAIN && head->x && head->eighths % 2 != 0;
    int rank = may_lead ? find_family(d, first, &f) : 0;
    if (rank == 0) continue;
    qv_form *conditions = QV_NEW(d->arena, qv_form, (size_t)rank);
    for (int i = 0; i < rank; i++)
      conditions[i] = f.differences.basis[i] | (f.opposed >> i & 1 ? 0 : QV_FORM_NOT);
    for (size_t i = 1; i < QV_BIT(rank); i++) remove_turn(&d->turns[f.places[i]]);
    *head = (qv_pauli_turn){.x = head->x,
                            .z = head->z,
                            .angle = qv_scaled_times(head->angle, (double)QV_BIT(rank)),
                            .masks = conditions,
                            .kind = QV_TURN_CONTROLLED,
                            .form_count = (uint8_t)rank,
                            .eighths = -1,
                            .is_changed = true};
    d->ends[first] = QV_MAX(d->ends[first], f.places[QV_BIT(rank) - 1] + 1);
  }
}

static double cost_of_turn(const qv_pauli_turn *turn) {
  if (turn->kind >= QV_TURN_OTHER || turn->is_leading || turn->eighths % 4 == 0) return 0;
  if (!turn->x || turn->eighths % 2 == 0) return turn->z ? QV_PHASE_COST : 0;
  qv_span conditions;
  conditions.rank = 0;
  for (int i = 0; i < turn->form_count; i++)
    qv_span_add(&conditions, turn->masks[i] & ~QV_FORM_NOT);
  bool needs_s = qv_span_reduce(&conditions, turn->z) && !qv_parity(turn->x & turn->z);
  return (turn->form_count ? qv_controlled_cost(turn->form_count) : QV_ROTATION_COST) +
         (needs_s ? 2 * QV_PHASE_COST : 0);
}

static double cost_of(const qv_pauli_turn *turns, size_t count) {
  double cost = 0;
  for (size_t i = 0; i < count; i++) cost += cost_of_turn(&turns[i]);
  return cost;
}

/* Where no change spans a gap, the drafts agree on the state, so each stretch takes its cheapest.
 */
static bool take_cheapest(qv_pauli_turn *turns, const draft *drafts, size_t count) {
  const size_t *ends = drafts->ends;
  bool gains = false;
  for (size_t first = 0, end; first < drafts->count; first = QV_MAX(end, first + 1)) {
    end = ends[first];
    for (size_t i = first; i < end; i++) end = QV_MAX(end, ends[i]);
    for (size_t i = 0; end && i < count; i++) {
      if (cost_of(drafts[i].turns + first, end - first) >= cost_of(turns + first, end - first))
        continue;
      memcpy(turns + first, drafts[i].turns + first, (end - first) * sizeof *turns);
      gains = true;
    }
  }
  return gains;
}

static draft copy_of(draft d) {
  qv_pauli_turn *copy = QV_NEW_BLOCK(d.arena, qv_pauli_turn, d.count);
  for (size_t i = 0; i < d.count; i++) copy[i] = d.turns[i];
  d.turns = copy;
  return d;
}

qv_wire_ops qv_rewrite_turns(const qv_rewriter *self, qv_wire_ops ops) {
  qv_arena *arena = self->planner->scratch;
  qv_pauli_turns turns = qv_turns_of_wires(self, ops);
  if (turns.count == 0) return ops;
  /* A pair around one turn nearly always gains. A wider one may make many phases rotations. */
  draft narrow =
      copy_of((draft){arena, turns.data, turns.count, QV_NEW_BLOCK(arena, size_t, turns.count)});
  cancel_bases(&narrow, 1);
  draft drafts[] = {narrow, copy_of(narrow)};
  cancel_bases(&drafts[1], MAX_TURNED);
  for (size_t i = 0; i < QV_LENGTH(drafts); i++) merge_families(&drafts[i]);
  bool gains = take_cheapest(turns.data, drafts, QV_LENGTH(drafts));
  for (size_t i = 0; i < QV_LENGTH(drafts); i++) qv_arena_free_block(arena, drafts[i].turns);
  qv_arena_free_block(arena, drafts->ends);
  if (gains) ops = qv_wires_of_turns(self, ops, turns.data);
  qv_arena_free_block(arena, turns.data);
  return ops;
}
