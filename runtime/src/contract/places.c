/* Gives each stored tensor a layout, a wave and an address.
 *
 * Small tensors come first, as many at once as are ready, and keep their memory. The others are
 * made one at a time, on a stack with two ends: a stage reads from one and writes to the other, so
 * the arena has no gaps. */
#include "contract/planner.h"

enum { ALIGNMENT = 256, SMALL_BITS = 4, SMALL_SHARE_BITS = 9 };

typedef struct stack_entry stack_entry;

struct stack_entry {
  bool is_late;
  uint32_t waves; /* that it and those below take; if it is early, its own is the last */
  uint64_t bytes, peak;
  stack_entry *first_input, *next; /* the late ones, in the order in which they are made */
  /* While it and those below are made. */
  bool is_on_top;
  uint64_t own_end, other_end;
  uint32_t first_wave;
};

static uint64_t aligned(uint64_t bytes) { return (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT; }

uint64_t qv_stored_bytes(const qv_tile_planner *p, const qv_tree_node *node) {
  uint64_t entries = QV_BIT(qv_rank(node->mask));
  if (!qv_is_packed(p, node)) return entries * (uint64_t)p->geometry->entry_bytes;
  return entries / QV_PACK_BLOCK * qv_pack_block_words((uint32_t)p->packing.bits) *
         sizeof(uint32_t);
}

/* Unpacking reads a little past the last entry. */
static uint64_t room_for(const qv_tile_planner *p, const qv_tree_node *node) {
  if (node == qv_last_node(p)) return 0;
  return aligned(qv_stored_bytes(p, node) + (qv_is_packed(p, node) ? sizeof(uint64_t) : 0));
}

/* What both its stages hold in a tile comes first, so that both move long runs. */
static void lay_out(const qv_tile_planner *p, qv_tree_node *node) {
  uint64_t written = node->mask & ~node->cut.fixed, both = written & node->wanted;
  /* A block is packed by one tile. */
  bool is_short = qv_is_packed(p, node) && qv_rank(both) < QV_PACK_BLOCK_BITS;
  const uint64_t groups[] = {both & node->wanted_lanes,
                             both & node->cut.lanes,
                             both,
                             is_short ? written : 0,
                             node->wanted,
                             written,
                             node->mask};
  uint8_t *end = QV_NEW(p->arena, uint8_t, (size_t)qv_rank(node->mask) + 1);
  node->layout = end;
  uint64_t listed = 0;
  for (size_t i = 0; i < QV_LENGTH(groups); listed |= groups[i++])
    end = qv_list_indices(end, groups[i] & ~listed);
}

/* The input that frees the most goes first. */
static void add_input(stack_entry *reader, stack_entry *input) {
  stack_entry **link = &reader->first_input;
  while (*link && (*link)->peak - (*link)->bytes >= input->peak - input->bytes)
    link = &(*link)->next;
  input->next = *link;
  *link = input;
  reader->is_late = true;
}

static void measure(stack_entry *entry) {
  uint64_t held = 0;
  entry->waves = 1;
  for (const stack_entry *input = entry->first_input; input; input = input->next) {
    entry->peak = QV_MAX(entry->peak, held + input->peak);
    held += input->bytes;
    entry->waves += input->waves;
  }
  entry->peak = QV_MAX(entry->peak, held + entry->bytes);
}

static void hand_down(const stack_entry *entry) {
  uint64_t end = entry->other_end;
  uint32_t wave = entry->first_wave;
  for (stack_entry *input = entry->first_input; input; input = input->next) {
    input->is_on_top = !entry->is_on_top;
    input->own_end = end;
    input->other_end = entry->own_end;
    input->first_wave = wave;
    end += input->bytes;
    wave += input->waves;
  }
}

uint64_t qv_place_tensors(qv_tile_planner *p) {
  size_t count = p->stored.count;
  stack_entry *entries = QV_NEW(p->arena, stack_entry, count), *last = &entries[count - 1];
  int small = SMALL_BITS + p->row_bits;
  for (size_t i = 0; i < count; i++) {
    qv_tree_node *node = p->stored.data[i];
    node->stage = (uint32_t)i;
    small = QV_MAX(small, qv_rank(node->mask) - SMALL_SHARE_BITS);
    if (!node->layout) lay_out(p, node);
  }

  uint64_t early_bytes = 0;
  uint32_t early_waves = 0;
  for (size_t i = 0; i < count; i++) {
    qv_tree_node *node = p->stored.data[i];
    stack_entry *entry = &entries[i], *reader = node->reader ? &entries[node->reader->stage] : NULL;
    entry->bytes = room_for(p, node);
    entry->is_late |= !reader || qv_rank(node->mask) > small;
    node->address.space = node->is_common ? QV_SPACE_COMMON : QV_SPACE_ARENA;
    if (entry->is_late) {
      measure(entry);
      if (reader) add_input(reader, entry);
      continue;
    }
    node->wave = entry->waves++;
    node->address.bytes = early_bytes;
    early_bytes += entry->bytes;
    early_waves = QV_MAX(early_waves, entry->waves);
    reader->waves = QV_MAX(reader->waves, entry->waves);
  }

  last->first_wave = early_waves;
  for (size_t i = count; i-- > 0;) {
    const stack_entry *entry = &entries[i];
    if (!entry->is_late) continue;
    hand_down(entry);
    qv_tree_node *node = p->stored.data[i];
    node->wave = entry->first_wave + entry->waves - 1;
    node->address.bytes =
        early_bytes +
        (entry->is_on_top ? last->peak - entry->own_end - entry->bytes : entry->own_end);
  }
  qv_last_node(p)->address = (qv_tile_address){0, QV_SPACE_ANSWER};
  return early_bytes + last->peak;
}
