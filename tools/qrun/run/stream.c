#include "run/stream.h"

#include "ranks/dealer.h"
#include "ranks/orders.h"
#include "resume/slices.h"
#include "run/feed.h"

/* A run that is estimated to be shorter keeps its large chunks, unless --resume is given. */
#define SHORT_RUN_SECONDS 0.1

typedef struct pump {
  const qv_row_stream *stream;
  qv_chunk_room room;
  qv_outlet outlet;
  qv_chunk chunk; /* that is being computed */
  qv_pace pace;
  qv_slice_keeper keeper;
  bool has_computed;
} pump;

qv_row_layout qv_row_stream_layout(const qv_result_shape *shape, const qv_grid *grid,
                                   const qv_states *states) {
  bool has_samples = shape->quantity == QV_QUANTITY_SAMPLES;
  return (qv_row_layout){.parameters = grid->inputs->count,
                         .inputs = shape->input_count,
                         .state_width = states ? qv_states_width(states) : 0,
                         .has_many_states = states && states->array.rows > 1,
                         .has_observables = shape->observables != NULL,
                         .columns = shape->columns,
                         .value_size = has_samples ? sizeof(uint64_t) : shape->element_size,
                         .gradient_count = shape->gradient_count,
                         .seed = shape->seed};
}

static bool report_progress(void *user, double fraction) {
  pump *p = user;
  qv_progress_bar_update(&p->outlet.progress,
                         (double)p->chunk.first + fraction * (double)p->chunk.rows);
  return true;
}

static qv_pace choose_pace(const qv_row_stream *s) {
  qv_executable_info info = qv_executable_describe(s->executable);
  double seconds = info.row_seconds * (double)s->shape->rows;
  bool is_short = seconds > 0 && seconds < SHORT_RUN_SECONDS;
  bool is_timed = s->checkpoint->is_saving || (s->checkpoint->is_waiting && !is_short);
  return qv_pace_start(is_timed ? info.row_multiple : s->chunk_rows, s->chunk_rows,
                       info.row_seconds);
}

static void restore_slices(void *user, qv_slice_sums *sums) {
  pump *p = user;
  qv_outlet_wait(&p->outlet);
  qv_progress_bar_erase(&p->outlet.progress);
  qv_checkpoint_restore_slices(p->stream->checkpoint, p->chunk.first, sums);
}

static void save_slices(void *user, const qv_slice_sums *sums) {
  pump *p = user;
  qv_checkpoint_save_slices(p->stream->checkpoint, p->chunk.first, sums);
}

/* Here the ranks, if there are several, all work on each row. */
static bool compute_chunk(pump *p) {
  const qv_row_stream *s = p->stream;
  qv_run_profile_enter(s->profile, QV_STAGE_COMPUTE);
  double start = qv_trace_now();
  if (qv_team_is_many(s->team)) qv_order_rows(s->team, QV_ANY_RANK, &p->chunk, !p->has_computed);
  p->has_computed = true;
  qv_status status = qv_chunk_compute(&p->chunk, &p->room, s->executable);
  double seconds = qv_trace_now() - start;
  qv_run_profile_count(s->profile, p->chunk.rows, seconds);
  qv_pace_learn(&p->pace, p->chunk.rows, seconds);
  if (status == QV_OK) return true;
  qv_progress_bar_erase(&p->outlet.progress);
  return qv_feed_blame(s, &p->chunk, status);
}

static bool pump_rows(pump *p) {
  const qv_row_stream *s = p->stream;
  qv_executable_info info = qv_executable_describe(s->executable);
  p->pace = choose_pace(s);
  p->keeper = (qv_slice_keeper){p, restore_slices, save_slices};
  /* Between rounds, ranks also learn that one of them has failed. */
  if (s->checkpoint->is_saving || s->checkpoint->is_waiting || qv_team_is_many(s->team))
    qv_tensor_set_keeper(s->executable, &p->keeper);
  if (p->outlet.progress.is_enabled) qv_executable_set_progress(s->executable, report_progress, p);
  for (uint64_t first = 0, turn = 0; first < s->shape->rows; first += p->chunk.rows, turn++) {
    bool is_restored;
    uint64_t rows = qv_checkpoint_stretch(s->checkpoint, first, &is_restored);
    size_t most = is_restored ? s->chunk_rows : p->pace.rows;
    if (!is_restored && qv_checkpoint_wants_row_alone(s->checkpoint, first, &info)) most = 1;
    if (rows > s->shape->rows - first) rows = s->shape->rows - first;
    p->chunk = qv_chunk_at(&p->room, s->overlaps ? turn % 2 * s->chunk_rows : 0, first,
                           rows < most ? rows : most);
    p->chunk.is_restored = is_restored;
    qv_run_profile_enter(s->profile, QV_STAGE_PARSE);
    if (!qv_feed_chunk(s, &p->chunk) || (!is_restored && !compute_chunk(p))) return false;
    qv_run_profile_enter(s->profile, QV_STAGE_WRITE);
    if (!qv_outlet_write(&p->outlet, &p->chunk)) return false;
    report_progress(p, 1);
  }
  return true;
}

static qv_status make_room(const qv_row_stream *s, qv_chunk_room *room) {
  size_t rows = s->window_rows ? s->window_rows : s->chunk_rows * (1 + s->overlaps);
  /* A GPU copies straight to and from pinned memory. Pinning is slower than one copy through the
   * runtime's own buffers, so it pays only for memory that this GPU uses again. */
  bool pins = !s->window_rows && s->shape->rows > s->chunk_rows &&
              qv_executable_describe(s->executable).device == QV_DEVICE_CUDA;
  return qv_chunk_room_create(room, s->layout, rows, pins ? s->context : NULL);
}

bool qv_row_stream_run(const qv_row_stream *stream) {
  pump p = {.stream = stream};
  bool ok = qv_say_status(stream->sink, QV_NOWHERE, make_room(stream, &p.room)) &&
            qv_outlet_open(&p.outlet, stream) &&
            (stream->window_rows ? qv_deal_rows(stream, &p.room, &p.outlet) : pump_rows(&p)) &&
            qv_outlet_finish(&p.outlet);
  qv_outlet_close(&p.outlet);
  qv_executable_set_progress(stream->executable, NULL, NULL);
  qv_tensor_set_keeper(stream->executable, NULL);
  qv_chunk_room_destroy(&p.room);
  return ok;
}
