/* Gives a fork's children their bits, inputs and states. A child's state is one stretch of its
 * parent's, since the closed wires are the highest qubits. */
#include "base/error.h"
#include "dynamic/walk.h"

#include <string.h>

/* A state is not normalised, until hundreds of outcomes bring it near the end of the range. */
#define FAINT_NORM 0x1p-400
#define FAINT_FACTOR 0x1p200

static void follow_recipe(const qv_segment *segment, const double *parameters, double *values,
                          uint64_t *bits) {
  for (size_t i = 0; i < segment->recipe.count; i++) {
    const qv_recipe_step *step = &segment->recipe.data[i];
    const qv_node *node = &step->node;
    if (node->kind == QV_NODE_OPERATION)
      values[i] = qv_operator_evaluate(node->op, values[node->a], values[node->b]);
    else if (node->kind == QV_NODE_BIT)
      values[i] = qv_bit_at(bits, node->a);
    else
      values[i] = node->kind == QV_NODE_PARAMETER ? parameters[node->a] : node->constant;
    if (step->slot != QV_NO_SLOT)
      bits[step->slot / 64] |= (uint64_t)(values[i] != 0) << step->slot % 64;
  }
}

static void load_bits(qv_walker *walker, const qv_fork *fork) {
  const qv_segment *parent = &walker->tree->segments.data[fork->level], *segment = parent + 1;
  size_t words = walker->words, word = parent->first_outcome / 64,
         shift = parent->first_outcome % 64;
  double *inputs = walker->inputs.data;
  for (size_t i = 0; i < walker->batch.count; i++) {
    const qv_branch *branch = &walker->batch.data[i];
    const uint64_t *inherited = fork->bits.data + (branch->source >> parent->closed) * words;
    uint64_t *bits = walker->bits.data + i * words,
             outcomes = branch->source & (QV_BIT(parent->closed) - 1);
    for (size_t j = 0; j < words; j++) bits[j] = inherited[j];
    bits[word] |= outcomes << shift;
    if (shift + parent->closed > 64) bits[word + 1] |= outcomes >> (64 - shift);
    const double *parameters =
        walker->parameters.data + branch->row * walker->tree->parameters.count;
    follow_recipe(segment, parameters, walker->values.data, bits);
    for (size_t j = 0; j < segment->inputs.count; j++) {
      qv_input input = segment->inputs.data[j];
      *inputs++ = input.is_parameter ? parameters[input.number] : qv_bit_at(bits, input.number);
    }
  }
}

static bool is_faint(const qv_walker *walker, const qv_branch *branch) {
  return walker->shots && branch->norm < FAINT_NORM;
}

static qv_status amplify(qv_walker *walker, char *state, size_t bytes) {
  enum { PIECE = 1 << 16 };
  if (!QV_RESIZE(walker->values, QV_MIN(bytes / sizeof(double), PIECE)))
    return qv_status_out_of_memory();
  size_t piece = walker->values.count * sizeof(double);
  bool is_on_host = walker->state_kind != QV_MEMORY_DEVICE;
  for (char *at = state; at < state + bytes; at += piece) {
    double *parts = is_on_host ? (double *)at : walker->values.data;
    if (!is_on_host) QV_TRY(qv_ferry_bytes(walker, parts, at, piece, true));
    for (size_t i = 0; i < walker->values.count; i++) parts[i] *= FAINT_FACTOR;
    if (!is_on_host) QV_TRY(qv_ferry_bytes(walker, at, parts, piece, true));
  }
  return QV_OK;
}

static qv_status gather(qv_walker *walker, const char *states, size_t bytes) {
  const qv_branch *batch = walker->batch.data;
  for (size_t first = 0, end; first < walker->batch.count; first = end) {
    for (end = first + 1;
         end < walker->batch.count && batch[end].source == batch[end - 1].source + 1;)
      end++;
    char *to = walker->gathered.data + first * bytes;
    const char *from = states + batch[first].source * bytes;
    if (walker->state_kind == QV_MEMORY_DEVICE)
      QV_TRY(qv_ferry_bytes(walker, to, from, (end - first) * bytes, false));
    else
      memcpy(to, from, (end - first) * bytes);
  }
  return QV_OK;
}

/* States at equal distances are a table where they lie. */
static qv_status load_states(qv_walker *walker, qv_fork *fork, qv_table *out_table) {
  const qv_branch *batch = walker->batch.data;
  size_t count = walker->batch.count,
         bytes = qv_state_bytes(walker->tree->segments.data[fork->level + 1].carried);
  uint64_t step = count > 1 ? batch[1].source - batch[0].source : 1;
  bool is_regular = true;
  for (size_t i = 0; i < count; i++) {
    if (is_faint(walker, &batch[i]))
      QV_TRY(amplify(walker, fork->states.data + batch[i].source * bytes, bytes));
    is_regular &= batch[i].source == batch[0].source + i * step;
  }
  size_t columns = bytes / sizeof(double);
  if (!is_regular) {
    QV_TRY(qv_room_reserve(walker, &walker->gathered, walker->state_kind, count * bytes));
    *out_table = (qv_table){(double *)walker->gathered.data, count, columns, (ptrdiff_t)columns, 1};
    return gather(walker, fork->states.data, bytes);
  }
  *out_table = (qv_table){(double *)(fork->states.data + batch[0].source * bytes), count, columns,
                          (ptrdiff_t)(step * columns), 1};
  if (fork->next == fork->children.count) {
    /* The next fork takes this one's place, and must not write over its own table. */
    qv_room spare = walker->gathered;
    walker->gathered = fork->states;
    fork->states = spare;
  }
  return QV_OK;
}

qv_status qv_load_batch(qv_walker *walker, qv_fork *fork, size_t count) {
  size_t inputs = walker->tree->segments.data[fork->level + 1].inputs.count;
  if (!QV_RESIZE(walker->batch, count) || !QV_RESIZE(walker->bits, count * walker->words) ||
      !QV_RESIZE(walker->inputs, count * inputs) ||
      !QV_RESIZE(walker->values, walker->tree->longest_recipe) || !QV_RESIZE(walker->tables, 3))
    return qv_status_out_of_memory();
  memcpy(walker->batch.data, fork->children.data + fork->next, count * sizeof(qv_branch));
  fork->next += count;
  load_bits(walker, fork);
  /* Leaves with shots add a third. */
  walker->tables.count = 2;
  walker->tables.data[1] = (qv_table){walker->inputs.data, count, inputs, (ptrdiff_t)inputs, 1};
  return load_states(walker, fork, &walker->tables.data[0]);
}
