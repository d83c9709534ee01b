#include "cpu/shards.h"

#include "base/array.h"

#include <string.h>

/* Independent on a tile, and 0 on all that has been joined. Those of high bits come last. */
typedef struct form_list {
  int count;
  uint64_t forms[QV_MAX_DIMENSIONS];
} form_list;

/* Keeps any two addresses whose XOR is `pair` in one shard. That costs at most one form. */
static void join(form_list *list, uint64_t pair) {
  uint64_t spent = 0;
  int kept = 0;
  for (int i = 0; i < list->count; i++) {
    uint64_t form = list->forms[i];
    bool parts = qv_parity(form & pair);
    if (parts && !spent)
      spent = form;
    else
      list->forms[kept++] = parts ? form ^ spent : form;
  }
  list->count = kept;
}

static void join_group(form_list *list, const qv_pass *pass, const qv_group *group) {
  for (int i = 0; i < pass->tile_bits - group->sweep_bits; i++)
    join(list, group->dense ? group->dense->places[1 << i].address : group->registers[1 << i]);
}

qv_stretch qv_next_stretch(const qv_pass *pass, const qv_stretch *before, int bits,
                           uint64_t run_bytes, size_t max_groups) {
  qv_stretch s = {.first_group = before ? before->end_group : 0, .fills = !before};
  form_list list = {.count = pass->tile_bits};
  for (int i = 0; i < pass->tile_bits; i++)
    list.forms[i] = QV_BIT(63 - __builtin_clzll(pass->tile_steps[i]));
  for (int i = 0; i < pass->tile_bits && pass->tile_steps[i] < run_bytes; i++)
    join(&list, pass->tile_steps[i]);
  s.end_group = s.first_group;
  if (s.fills && pass->growth)
    for (int i = 0; i < pass->growth->spread_count; i++)
      join(&list, pass->growth->spreads[i].address);
  else if (s.end_group < pass->group_count)
    join_group(&list, pass, &pass->groups[s.end_group++]);
  s.bits = (uint8_t)QV_MIN(bits, list.count);
  for (; s.end_group < QV_MIN(pass->group_count, s.first_group + max_groups); s.end_group++) {
    form_list longer = list;
    join_group(&longer, pass, &pass->groups[s.end_group]);
    if (longer.count < s.bits) break;
    list = longer;
  }
  s.empties = s.end_group == pass->group_count;
  memcpy(s.forms, list.forms + list.count - s.bits, (size_t)s.bits * sizeof *s.forms);
  return s;
}

static qv_cursor add(qv_cursor a, qv_cursor b) {
  return (qv_cursor){a.address ^ b.address, a.selector ^ b.selector};
}

/* Changes a walk's basis, so that its first directions stay in a shard and each of the last flips
 * one bit of the shard's number. */
static void split_directions(qv_cursor *directions, int count, const qv_stretch *stretch) {
  for (int bit = stretch->bits; bit-- > 0;) {
    uint64_t form = stretch->forms[bit];
    int place = count - stretch->bits + bit, found = place;
    while (found > 0 && !qv_parity(form & directions[found].address)) found--;
    qv_cursor across = directions[found];
    for (int i = found; i < place; i++) directions[i] = directions[i + 1];
    for (int i = 0; i < count; i++)
      if (qv_parity(form & directions[i].address)) directions[i] = add(directions[i], across);
    directions[place] = across;
  }
}

/* A group's steps go on through the tiles, so the last ones of a tile simply become theirs. */
static void shard_group(const qv_pass *pass, const qv_stretch *stretch, qv_group *group,
                        qv_cursor *steps) {
  int count = group->sweep_bits + pass->state_bits - pass->tile_bits;
  for (int i = 0; i < count; i++)
    steps[i] = i ? add(group->steps[i], group->steps[i - 1]) : group->steps[0];
  split_directions(steps, group->sweep_bits, stretch);
  for (int i = 1; i < count; i++) steps[i] = add(steps[i], steps[i - 1]);
  steps[count] = (qv_cursor){0};
  group->steps = steps;
  group->sweep_bits -= stretch->bits;
}

/* Steps through a tile, and what each bit of the tile's number adds. */
typedef struct walk {
  const uint64_t *steps, *origins;
} walk;

static uint64_t direction_of(walk w, int i) { return w.steps[i] ^ (i ? w.steps[i - 1] : 0); }

/* Splits a walk of 2^bits addresses, and with it a second one that keeps pace. */
static void shard_walks(const qv_pass *pass, const qv_stretch *stretch, int bits, walk addresses,
                        walk second, struct qv_sharded_walk *out_addresses,
                        struct qv_sharded_walk *out_second) {
  qv_cursor directions[QV_MAX_DIMENSIONS] = {0}, sum = {0};
  for (int i = 0; i < bits; i++)
    directions[i] = (qv_cursor){direction_of(addresses, i), direction_of(second, i)};
  split_directions(directions, bits, stretch);
  int inner = QV_MAX(bits - stretch->bits, 0);
  for (int i = 0; i <= inner; i++) {
    sum = add(sum, directions[i]);
    out_second->steps[i] = sum.selector;
    out_addresses->steps[i] = sum.address;
  }
  for (int i = inner; i < bits; i++) {
    out_second->origins[i - inner] = directions[i].selector;
    out_addresses->origins[i - inner] = directions[i].address;
  }
  for (int i = 0; i < pass->state_bits - pass->tile_bits; i++) {
    out_second->origins[stretch->bits + i] = second.origins[i];
    out_addresses->origins[stretch->bits + i] = addresses.origins[i];
  }
}

static void shard_walk(const qv_pass *pass, const qv_stretch *stretch, int bits, walk w,
                       struct qv_sharded_walk *out) {
  shard_walks(pass, stretch, bits, w, w, out, out);
}

static void shard_growth(const qv_pass *pass, const qv_stretch *stretch, qv_sharded_pass *out) {
  out->growth = *pass->growth;
  shard_walk(pass, stretch, pass->tile_bits - out->growth.spread_count,
             (walk){out->growth.steps, out->growth.origins}, &out->originals);
  out->growth.steps = out->originals.steps;
  out->growth.origins = out->originals.origins;
  out->pass.growth = &out->growth;
}

static void shard_readout(const qv_pass *pass, const qv_stretch *stretch, qv_sharded_pass *out) {
  qv_readout *readout = &out->readout;
  *readout = *pass->readout;
  shard_walks(pass, stretch, pass->tile_bits, (walk){readout->steps, pass->tile_origins},
              (walk){readout->total_column_steps, readout->section_columns}, &out->totals,
              &out->columns);
  readout->total_bits -= stretch->bits;
  readout->steps = out->totals.steps;
  readout->total_column_steps = out->columns.steps;
  readout->section_columns = out->columns.origins;
  /* Any of a shard's vectors may be its origin, and the columns count from this one. */
  out->pass.tile_origins = out->totals.origins;
  out->pass.readout = readout;
}

void qv_shard_pass(const qv_pass *pass, const qv_stretch *stretch, qv_sharded_pass *out) {
  shard_walk(pass, stretch, pass->tile_bits, (walk){pass->tile_steps, pass->tile_origins},
             &out->tile);
  out->pass = (qv_pass){.groups = out->groups,
                        .group_count = stretch->end_group - stretch->first_group,
                        .origin_address = pass->origin_address,
                        .state_bits = pass->state_bits,
                        .tile_bits = pass->tile_bits - stretch->bits,
                        .tile_steps = out->tile.steps,
                        .tile_origins = out->tile.origins,
                        .spreads = pass->spreads,
                        .spread_count = stretch->empties ? pass->spread_count : 0};
  for (size_t i = 0; i < out->pass.group_count; i++) {
    out->groups[i] = pass->groups[stretch->first_group + i];
    shard_group(pass, stretch, &out->groups[i], out->group_steps[i]);
  }
  if (stretch->fills && pass->growth) shard_growth(pass, stretch, out);
  if (stretch->empties && pass->readout && pass->readout->is_straight)
    shard_readout(pass, stretch, out);
}
