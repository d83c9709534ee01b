/* Gives a fork's children their bits, inputs and states. A child's state is one stretch of its
 * parent's, since the closed wires are the highest qubits. */
#include "base/error.h"
#include "cpu/cpu.h"
#include "dynamic/walk.h"

#include <stdatomic.h>
#include <string.h>

/* A state is not normalised, until hundreds of outcomes bring it near the end of the range. */
#define FAINT_NORM 0x1p-400
#define FAINT_FACTOR 0x1p200

/* Threads share the copying of large states. */
enum { PIECE_BYTES = 64 << 10, BYTES_A_THREAD = 512 << 10 };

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

static const double *parameters_of(const qv_walker *walker, const qv_branch *branch) {
  return walker->parameters.data + branch->row * walker->tree->parameters.count;
}

static void load_bits(qv_walker *walker, const qv_fork *fork) {
  const qv_segment *parent = &walker->tree->segments.data[fork->level], *segment = parent + 1;
  size_t words = walker->words, word = parent->first_outcome / 64,
         shift = parent->first_outcome % 64;
  for (size_t i = 0; i < walker->batch.count; i++) {
    const qv_branch *branch = &walker->batch.data[i];
    const uint64_t *inherited = fork->bits.data + (branch->source >> parent->closed) * words;
    uint64_t *bits = walker->bits.data + i * words,
             outcomes = branch->source & (QV_BIT(parent->closed) - 1);
    for (size_t j = 0; j < words; j++) bits[j] = inherited[j];
    bits[word] |= outcomes << shift;
    if (shift + parent->closed > 64) bits[word + 1] |= outcomes >> (64 - shift);
    follow_recipe(segment, parameters_of(walker, branch), walker->values.data, bits);
  }
}

static qv_status set_tables(qv_walker *walker, size_t level, qv_table states) {
  const qv_segment *segment = &walker->tree->segments.data[level];
  size_t count = walker->batch.count, columns = segment->inputs.count;
  /* Leaves with shots add a third table. */
  if (!QV_RESIZE(walker->inputs, count * columns) || !QV_RESIZE(walker->tables, 3))
    return qv_status_out_of_memory();
  double *inputs = walker->inputs.data;
  walker->tables.count = 2;
  walker->tables.data[0] = states;
  walker->tables.data[1] = (qv_table){inputs, count, columns, (ptrdiff_t)columns, 1};
  for (size_t i = 0; i < count; i++) {
    const uint64_t *bits = walker->bits.data + i * walker->words;
    const double *parameters = parameters_of(walker, &walker->batch.data[i]);
    for (size_t j = 0; j < columns; j++) {
      qv_input input = segment->inputs.data[j];
      *inputs++ = input.is_parameter ? parameters[input.number] : qv_bit_at(bits, input.number);
    }
  }
  return QV_OK;
}

/* The caller's tables, for a batch of consecutive rows. */
static qv_status set_root_tables(qv_walker *walker) {
  const qv_run *run = walker->run;
  if (!QV_RESIZE(walker->tables, run->table_count)) return qv_status_out_of_memory();
  walker->source = NULL;
  for (size_t i = 0; i < run->table_count; i++) {
    qv_table *table = &walker->tables.data[i];
    *table = run->inputs.tables[i];
    table->rows = walker->batch.count;
    if (table->columns)
      table->data += (ptrdiff_t)(walker->first_row + walker->batch.data->row) * table->row_stride;
  }
  return QV_OK;
}

static qv_status amplify_if_faint(qv_walker *walker, char *state, size_t bytes, double norm) {
  enum { PIECE = 1 << 16 };
  if (!walker->shots || norm >= FAINT_NORM) return QV_OK;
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

typedef struct gathering {
  const qv_walker *walker;
  const char *states;
  size_t bytes; /* of a state, which is a whole number of pieces */
  atomic_size_t next;
} gathering;

static void gather_pieces(void *argument, size_t number) {
  (void)number;
  gathering *self = argument;
  const qv_walker *walker = self->walker;
  for (size_t at, total = walker->batch.count * self->bytes;
       (at = atomic_fetch_add(&self->next, PIECE_BYTES)) < total;) {
    const char *state = self->states + walker->batch.data[at / self->bytes].source * self->bytes;
    memcpy(walker->gathered.data + at, state + at % self->bytes, PIECE_BYTES);
  }
}

static qv_status gather(qv_walker *walker, const char *states, size_t bytes) {
  if (bytes >= PIECE_BYTES && !walker->context->backend->gpu) {
    const qv_cpu_device *device = walker->context->device;
    qv_pool_run(device->pool, walker->batch.count * bytes / BYTES_A_THREAD + 1, gather_pieces,
                &(gathering){.walker = walker, .states = states, .bytes = bytes});
    return QV_OK;
  }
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

static qv_table table_of(const char *first, size_t count, size_t bytes, uint64_t step) {
  size_t columns = bytes / sizeof(double);
  return (qv_table){(const double *)first, count, columns, (ptrdiff_t)(step * columns), 1};
}

/* Frees the fork's room for the next states, while those in it are still a table. */
static void set_aside(qv_walker *walker, qv_fork *fork) {
  qv_room spare = walker->gathered;
  walker->gathered = fork->states;
  fork->states = spare;
}

/* States at equal distances are a table where they lie. */
static qv_status load_states(qv_walker *walker, qv_fork *fork) {
  const qv_branch *batch = walker->batch.data;
  size_t level = fork->level + 1, count = walker->batch.count,
         bytes = qv_state_bytes(walker->tree->segments.data[level].carried);
  uint64_t step = count > 1 ? batch[1].source - batch[0].source : 1;
  char *states = fork->states.data;
  bool is_regular = true;
  for (size_t i = 0; i < count; i++) {
    QV_TRY(amplify_if_faint(walker, states + batch[i].source * bytes, bytes, batch[i].norm));
    is_regular &= batch[i].source == batch[0].source + i * step;
  }
  walker->source = states;
  if (is_regular) {
    if (fork->next == fork->children.count) set_aside(walker, fork);
    return set_tables(walker, level,
                      table_of(states + batch[0].source * bytes, count, bytes, step));
  }
  QV_TRY(qv_room_reserve(walker, &walker->gathered, walker->state_kind, count * bytes));
  QV_TRY(gather(walker, states, bytes));
  walker->source = walker->gathered.data;
  return set_tables(walker, level, table_of(walker->source, count, bytes, 1));
}

/* Takes the batch's one branch from its row down to the fork again, by the outcomes in its bits. */
static qv_status replay(qv_walker *walker, qv_fork *fork) {
  walker->counts.replays++;
  QV_TRY(set_root_tables(walker));
  for (size_t level = 0; level <= fork->level; level++) {
    const qv_segment *segment = &walker->tree->segments.data[level];
    QV_TRY(qv_run_segment(walker, level, &fork->states));
    set_aside(walker, fork);
    walker->source = walker->gathered.data;
    size_t outcomes = 0, bytes = qv_state_bytes(segment[1].carried);
    for (size_t i = 0; i < segment->closed; i++)
      outcomes |= (size_t)qv_bit_at(walker->bits.data, segment->first_outcome + i) << i;
    char *state = walker->gathered.data + outcomes * bytes;
    QV_TRY(
        amplify_if_faint(walker, state, bytes, ((const double *)walker->readings.data)[outcomes]));
    QV_TRY(set_tables(walker, level + 1, table_of(state, 1, bytes, 1)));
  }
  return QV_OK;
}

qv_status qv_load_batch(qv_walker *walker, qv_fork *fork, size_t count) {
  if (!QV_RESIZE(walker->batch, count) || !QV_RESIZE(walker->bits, count * walker->words) ||
      !QV_RESIZE(walker->values, walker->tree->longest_recipe))
    return qv_status_out_of_memory();
  memcpy(walker->batch.data, fork->children.data + fork->next, count * sizeof(qv_branch));
  fork->next += count;
  load_bits(walker, fork);
  return fork->is_evicted ? replay(walker, fork) : load_states(walker, fork);
}

qv_status qv_load_roots(qv_walker *walker) {
  size_t rows = walker->rows;
  if (!QV_RESIZE(walker->batch, rows) || !QV_RESIZE(walker->growths, rows) ||
      !QV_RESIZE(walker->bits, rows * walker->words) ||
      !QV_RESIZE(walker->sums, 2 * rows * walker->tree->results.count))
    return qv_status_out_of_memory();
  memset(walker->sums.data, 0, walker->sums.count * sizeof(double));
  memset(walker->bits.data, 0, walker->bits.count * sizeof(uint64_t));
  qv_randomness randomness = walker->run->randomness;
  double share = 1 / ((double)walker->run_rows * (double)walker->tree->segments.count);
  for (uint32_t row = 0; row < rows; row++) {
    walker->batch.data[row] =
        (qv_branch){.row = row, .share = share, .paths = 1, .name = 1, .shots = walker->shots};
    walker->growths.data[row] = (qv_growth){.leaves = 1};
    if (walker->shots)
      walker->growths.data[row].draws =
          qv_draws_of(randomness.seed, randomness.first_row + walker->first_row + row, 0);
  }
  return set_root_tables(walker);
}
