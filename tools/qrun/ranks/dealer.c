#include "ranks/dealer.h"

#include "base/heap.h"
#include "base/prose.h"
#include "ranks/orders.h"
#include "ranks/own_hand.h"
#include "ranks/sent_shape.h"
#include "run/feed.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Finished chunks gather for this long, so that many ranks do not make many small writes. */
#define GATHER_SECONDS 0.05
#define DRAIN_SECONDS 1.0

typedef struct task {
  qv_chunk chunk;
  bool is_done;
  qv_status fault; /* in one of its rows */
  struct task *next;
} task;

typedef struct seat {
  task *task; /* NULL while the rank is idle */
  bool has_had_rows;
} seat;

typedef struct dealer {
  const qv_row_stream *stream;
  const qv_chunk_room *room;
  qv_outlet *outlet;
  qv_ledger ledger;
  qv_own_hand own;
  seat *seats;
  uint32_t *idle, idle_count;
  task *oldest, **newest; /* of those that the outlet has not had, in the rows' order */
  uint64_t delivered;
  double last_delivery, last_move;
  bool has_fault; /* so no more is dealt; the first row at fault may yet be an earlier one */
  bool has_failed;
} dealer;

static void fail(dealer *d, const qv_chunk *chunk, qv_status status) {
  qv_progress_bar_erase(&d->outlet->progress);
  if (d->has_failed)
    qv_status_destroy(status);
  else
    qv_feed_blame(d->stream, chunk, status);
  d->has_failed = true;
}

static void trace_answer(const dealer *d, uint32_t rank, double seconds) {
  if (!d->stream->profile->trace) return;
  qv_phrase track;
  (void)snprintf(track.text, sizeof track.text, "rank %" PRIu32, rank);
  qv_trace_add(d->stream->profile->trace, track.text, "compute", d->last_move - seconds,
               d->last_move);
}

static void accept_answer(dealer *d, uint32_t rank, qv_status status, double seconds) {
  task *t = d->seats[rank].task;
  d->seats[rank].task = NULL;
  d->idle[d->idle_count++] = rank;
  d->last_move = qv_trace_now();
  if (rank == 0)
    qv_run_profile_count(d->stream->profile, t->chunk.rows, seconds);
  else
    trace_answer(d, rank, seconds);
  qv_ledger_learn(&d->ledger, rank, t->chunk.rows, seconds);
  if (status != QV_OK && qv_status_row(status) < 0) {
    fail(d, &t->chunk, status);
    return;
  }
  t->is_done = true;
  t->fault = status;
  d->has_fault |= status != QV_OK;
}

static void collect(dealer *d) {
  const qv_team *team = d->stream->team;
  if (qv_own_hand_has_finished(&d->own)) {
    qv_status status = d->own.status;
    accept_answer(d, 0, qv_status_row(status) < 0 ? qv_team_sign(team, status) : status,
                  d->own.seconds);
  }
  uint32_t rank = qv_team_probe(team, QV_ANY_RANK);
  if (rank == QV_ANY_RANK) return;
  double seconds;
  qv_status status = qv_take_answer(team, rank, &d->seats[rank].task->chunk, &seconds);
  accept_answer(d, rank, status, seconds);
}

/* NULL if the rows do not fit yet, or after a failure. */
static task *take_rows(dealer *d, uint64_t wanted, bool is_restored) {
  qv_ledger *ledger = &d->ledger;
  size_t rows = qv_ledger_fit(ledger, wanted);
  if (!rows) return NULL;
  task *t = *d->newest = qv_heap_zeroed(1, sizeof *t);
  d->newest = &t->next;
  t->chunk = qv_chunk_at(d->room, ledger->dealt % ledger->window, ledger->dealt, rows);
  t->is_done = t->chunk.is_restored = is_restored;
  ledger->dealt += rows;
  d->last_move = qv_trace_now();
  d->has_failed = !qv_feed_chunk(d->stream, &t->chunk);
  return d->has_failed ? NULL : t;
}

static void give(dealer *d, uint32_t rank, task *t) {
  if (rank == 0)
    qv_own_hand_give(&d->own, &t->chunk);
  else
    qv_order_rows(d->stream->team, rank, &t->chunk, !d->seats[rank].has_had_rows);
  d->seats[rank] = (seat){t, true};
}

static void deal(dealer *d) {
  for (uint32_t i = d->idle_count; i > 0 && d->ledger.dealt < d->ledger.rows;) {
    bool is_restored;
    uint64_t most = qv_checkpoint_stretch(d->stream->checkpoint, d->ledger.dealt, &is_restored);
    uint64_t wanted =
        is_restored ? d->stream->chunk_rows : qv_ledger_wish(&d->ledger, d->idle[--i]);
    if (!wanted) continue;
    task *t = take_rows(d, wanted < most ? wanted : most, is_restored);
    if (!t) return;
    if (is_restored) continue;
    give(d, d->idle[i], t);
    d->idle[i] = d->idle[--d->idle_count];
  }
}

static void drop_oldest(dealer *d) {
  task *t = d->oldest;
  d->oldest = t->next;
  if (!d->oldest) d->newest = &d->oldest;
  qv_status_destroy(t->fault);
  qv_chunk_text_destroy(t->chunk.text);
  free(t);
}

/* The oldest tasks that are finished, of one kind, and adjacent in the window. */
static qv_chunk join_finished(const dealer *d) {
  qv_chunk whole = d->oldest->chunk;
  for (const task *t = d->oldest->next; t && t->is_done && !t->fault; t = t->next) {
    if (t->chunk.is_restored != whole.is_restored || t->chunk.first % d->ledger.window == 0) break;
    if (!t->chunk.text != !whole.text) break;
    whole.rows += t->chunk.rows;
    whole.error_estimate = fmax(whole.error_estimate, t->chunk.error_estimate);
  }
  return whole;
}

static void deliver(dealer *d) {
  if (!qv_outlet_is_idle(d->outlet)) return;
  d->ledger.written = d->delivered;
  if (!d->oldest || !d->oldest->is_done) return;
  if (d->oldest->fault) {
    fail(d, &d->oldest->chunk, d->oldest->fault);
    d->oldest->fault = QV_OK;
    return;
  }
  qv_chunk whole = join_finished(d);
  double now = qv_trace_now();
  if (whole.rows < d->ledger.window / 8 && now < d->last_delivery + GATHER_SECONDS &&
      d->ledger.dealt < d->ledger.rows && !whole.is_restored && d->idle_count == 0)
    return;
  d->last_move = d->last_delivery = now;
  d->delivered += whole.rows;
  for (qv_chunk_text **end = &whole.text; d->oldest && d->oldest->chunk.first < d->delivered;) {
    *end = d->oldest->chunk.text;
    if (*end) end = &(*end)->next;
    d->oldest->chunk.text = NULL;
    drop_oldest(d);
  }
  d->has_failed = !qv_outlet_write(d->outlet, &whole);
  qv_progress_bar_update(&d->outlet->progress, (double)d->delivered);
}

/* A rank cannot be interrupted in a chunk, which may be one row of hours. */
static void drain(dealer *d) {
  for (double since = qv_trace_now(); d->idle_count < d->ledger.hand_count; collect(d)) {
    if (qv_trace_now() > since + DRAIN_SECONDS) qv_team_abort(d->stream->team);
    qv_team_nap(d->last_move);
  }
}

static void deal_all(dealer *d) {
  while (!d->has_failed && d->delivered < d->ledger.rows) {
    double before = d->last_move;
    collect(d);
    if (!d->has_failed && !d->has_fault) deal(d);
    if (!d->has_failed) deliver(d);
    if (d->last_move == before) qv_team_nap(before);
  }
  drain(d);
}

static void order_printing(dealer *d) {
  const qv_row_stream *s = d->stream;
  qv_packed shape = qv_pack_shape(s->shape);
  qv_order order = {.kind = QV_ORDER_PRINT, .print = {shape.size, s->printed_format}};
  qv_order_all(s->team, &order, &(qv_message){0, shape.bytes, shape.size}, 1);
  free(shape.bytes);
  qv_printer_open(&d->own.printer, s->shape, s->printed_format, s->threads);
}

bool qv_deal_rows(const qv_row_stream *stream, const qv_chunk_room *room, qv_outlet *outlet) {
  uint32_t count = stream->team->communicator.size;
  dealer d = {.stream = stream,
              .room = room,
              .outlet = outlet,
              .ledger = {.rows = stream->shape->rows,
                         .window = stream->window_rows,
                         .hands = stream->hands,
                         .hand_count = count},
              .last_move = qv_trace_now()};
  d.newest = &d.oldest;
  int error = qv_own_hand_start(&d.own, room, stream->executable);
  if (error)
    return QV_SAY_ERROR(stream->sink, QV_NOWHERE, "cannot start a thread: %s", strerror(error));
  d.seats = qv_heap_zeroed(count, sizeof *d.seats);
  d.idle = qv_heap_zeroed(count, sizeof *d.idle);
  for (uint32_t rank = count; rank-- > 0;) d.idle[d.idle_count++] = rank;
  qv_run_profile_enter(stream->profile, QV_STAGE_COMPUTE);
  if (stream->ranks_print) order_printing(&d);
  deal_all(&d);
  qv_run_profile_enter(stream->profile, QV_STAGE_WRITE);
  qv_own_hand_stop(&d.own);
  while (d.oldest) drop_oldest(&d);
  free(d.seats);
  free(d.idle);
  return !d.has_failed;
}
