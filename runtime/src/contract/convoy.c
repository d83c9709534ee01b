/* Writes a convoy's cargo, takes it through its waves, and counts what it did. */
#include "base/error.h"
#include "contract/executor.h"

#include <string.h>

/* Offsets in the cargo. */
typedef struct convoy {
  qv_contractor *c;
  qv_tile_memory memory;
  size_t records, items, clocks, answers;
  size_t next_item;
  bool has_library, packs;
  double cycles;
} convoy;

static size_t aligned(size_t bytes) { return (bytes + 63) / 64 * 64; }

static qv_tile_passenger *record_of(const convoy *v, size_t passenger) {
  return (qv_tile_passenger *)(v->c->cargo.data + v->records) + passenger;
}

static qv_tile_passenger describe(const convoy *v, const qv_passenger *passenger) {
  const qv_entry_layout *entries = &v->c->entries;
  const qv_recipe *recipe = passenger->recipe;
  size_t row_bytes = entries->row_bytes[recipe->row_bits > 0];
  size_t rows = entries->starts[recipe->row_bits > 0] +
                (passenger->first_row - entries->first_row) * row_bytes;
  uint64_t cargo = v->memory.cargo, arena = v->memory.arena + passenger->arena;
  return (qv_tile_passenger){.bases = {[QV_SPACE_CONSTANTS] = cargo,
                                       [QV_SPACE_ROWS] = cargo + rows,
                                       [QV_SPACE_ANSWER] = cargo + v->answers + passenger->answers,
                                       [QV_SPACE_ARENA] = arena,
                                       [QV_SPACE_COMMON] = arena},
                             .strides = {[QV_SPACE_ROWS] = recipe->contraction->sliced_count
                                                               ? 0
                                                               : row_bytes << recipe->row_bits,
                                         [QV_SPACE_ANSWER] = recipe->answer_bytes,
                                         [QV_SPACE_ARENA] = recipe->arena_bytes},
                             .first_slice = passenger->first_slice};
}

static qv_status add_launch(convoy *v, qv_tile_launch launch) {
  if (!QV_RESERVE(v->c->launches, 1)) return qv_status_out_of_memory();
  v->c->launches.data[v->c->launches.count++] = launch;
  v->cycles += launch.cycles;
  return QV_OK;
}

static uint64_t resolve(const qv_tile_passenger *record, qv_tile_address address, size_t copy) {
  return (uintptr_t)qv_tile_space(record, address.space, copy) + address.bytes;
}

static size_t copies_of(const qv_passenger *passenger, const qv_recipe_stage *stage) {
  return stage->is_common ? 1 : passenger->copies;
}

static qv_status add_stage(convoy *v, size_t number, const qv_recipe_stage *stage,
                           qv_tile_launch *launch) {
  qv_contractor *c = v->c;
  const qv_passenger *passenger = &c->passengers.data[number];
  const qv_tile_passenger *record = record_of(v, number);
  const qv_tile_product *product = stage->product;
  size_t copies = copies_of(passenger, stage);
  if (product && v->has_library) {
    for (size_t copy = 0; copy < copies; copy++)
      QV_TRY(add_launch(v, (qv_tile_launch){.cycles = stage->cycles,
                                            .product = product,
                                            .out = resolve(record, product->out, copy),
                                            .left = resolve(record, product->left, copy),
                                            .right = resolve(record, product->right, copy)}));
    return QV_OK;
  }
  size_t code = c->code_starts.data[passenger->task->contraction] + stage->code;
  *(qv_tile_item *)(c->cargo.data + v->next_item) =
      (qv_tile_item){.first_task = launch->wave.task_count,
                     .stage = v->memory.image + code * sizeof(uint64_t),
                     .passenger = v->memory.cargo + v->records + number * sizeof *record};
  v->next_item += sizeof(qv_tile_item);
  launch->wave.item_count++;
  launch->wave.task_count += (uint64_t)copies << stage->outer_bits;
  launch->cycles += (double)copies * stage->cycles;
  launch->tile_bytes =
      QV_MAX(launch->tile_bytes, stage->tile_places * qv_tile_place_bytes(&c->geometry));
  return QV_OK;
}

static qv_status list_launches(convoy *v) {
  qv_contractor *c = v->c;
  c->launches.count = 0;
  v->next_item = v->items;
  for (uint64_t wave = 0, listed = 0; listed < c->item_count; wave++) {
    qv_tile_launch launch = {.wave = {.items = v->memory.cargo + v->next_item,
                                      .clocks = v->packs ? v->memory.cargo + v->clocks : 0}};
    for (size_t i = 0; i < c->passengers.count; i++) {
      const qv_recipe *recipe = c->passengers.data[i].recipe;
      uint32_t *next = &c->passengers.data[i].next_stage;
      for (; *next < recipe->stage_count && recipe->stages[*next].wave == wave; listed++)
        QV_TRY(add_stage(v, i, &recipe->stages[(*next)++], &launch));
    }
    if (launch.wave.item_count) QV_TRY(add_launch(v, launch));
  }
  return QV_OK;
}

static qv_status launch_all(const convoy *v) {
  qv_contractor *c = v->c;
  double *share = c->launch_share, scale = c->convoy_cycles / v->cycles / c->all_cycles;
  share[0] = share[1];
  QV_TRY(qv_contractor_report(c, 0));
  for (size_t i = 0; i < c->launches.count; i++) {
    share[0] = share[1];
    share[1] += scale * c->launches.data[i].cycles;
    QV_TRY(c->device->launch(c, &c->launches.data[i]));
  }
  return QV_OK;
}

static void add_traffic(qv_codec_totals *totals, const qv_tile_traffic *traffic, uint64_t calls,
                        uint64_t copies) {
  totals->calls += copies * calls;
  totals->array_bytes += copies * traffic->bytes;
  totals->compressed_bytes += copies * traffic->stored_bytes;
}

/* Packing is a part of the waves, whose seconds are shared as the workers' clocks say. */
static void account(const convoy *v, double seconds) {
  const qv_contractor *c = v->c;
  qv_profile *profile = &c->options.context->profile;
  profile->peak_stored_bytes = QV_MAX(profile->peak_stored_bytes, c->arena_bytes + c->answer_bytes);
  if (c->checked) {
    profile->estimate_seconds += seconds;
    return;
  }
  for (size_t i = 0; i < c->passengers.count; i++) {
    const qv_recipe *recipe = c->passengers.data[i].recipe;
    for (const qv_recipe_stage *s = recipe->stages; s < recipe->stages + recipe->stage_count; s++) {
      uint64_t copies = copies_of(&c->passengers.data[i], s);
      add_traffic(&profile->contract, &s->all, 1, copies);
      add_traffic(&profile->compress, &s->packed, s->packed.tensors, copies);
      add_traffic(&profile->decompress, &s->unpacked, s->unpacked.tensors, copies);
      profile->multiply_adds += copies * s->multiply_adds;
    }
  }
  const qv_tile_clocks *clocks = (const qv_tile_clocks *)(c->cargo.data + v->clocks);
  double unit = v->packs && clocks->all ? seconds / (double)clocks->all : 0;
  double packing = unit * (double)clocks->packing, unpacking = unit * (double)clocks->unpacking;
  profile->compress.seconds += packing;
  profile->decompress.seconds += unpacking;
  profile->contract.seconds += seconds - packing - unpacking;
  profile->peak_uncompressed_bytes =
      QV_MAX(profile->peak_uncompressed_bytes, c->unpacked_bytes + c->answer_bytes);
}

qv_status qv_run_convoy(qv_contractor *c) {
  convoy v = {.c = c, .records = aligned(c->entries.end)};
  v.items = v.records + c->passengers.count * sizeof(qv_tile_passenger);
  v.clocks = aligned(v.items + c->item_count * sizeof(qv_tile_item));
  v.answers = aligned(v.clocks + sizeof(qv_tile_clocks));
  if (!QV_RESIZE(c->cargo, v.answers + c->answer_bytes)) return qv_status_out_of_memory();
  v.has_library = c->has_products && c->device->has_library(c);
  QV_TRY(c->device->reserve(c, c->arena_bytes, &v.memory));
  for (size_t i = 0; i < c->passengers.count; i++) {
    *record_of(&v, i) = describe(&v, &c->passengers.data[i]);
    v.packs |= c->passengers.data[i].recipe->packing.bits > 0;
  }
  QV_TRY(list_launches(&v));

  memset(c->cargo.data + v.clocks, 0, v.answers - v.clocks);
  double seconds;
  QV_TRY(c->device->send(c, v.answers));
  QV_TRY(launch_all(&v));
  QV_TRY(c->device->fetch(c, v.clocks, &seconds));

  for (const qv_passenger *p = c->passengers.data; p < c->passengers.data + c->passengers.count;
       p++)
    qv_collect_answers(c, p, c->cargo.data + v.answers + p->answers);
  account(&v, seconds);
  c->convoy_cycles = 0;
  c->passengers.count = c->arena_bytes = c->unpacked_bytes = c->answer_bytes = c->item_count = 0;
  return QV_OK;
}
