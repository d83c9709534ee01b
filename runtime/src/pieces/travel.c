/* A leg takes its pieces one after another: unpack, run the plan, harvest, pack, and trade. */
#include "pieces/travel.h"

#include "base/error.h"
#include "base/parcel.h"
#include "pieces/draws.h"

#include <math.h>

/* `fraction` is of the piece that is under way. */
static bool report(void *user, double fraction) {
  const qv_travel *travel = user;
  const qv_journey *journey = travel->journey;
  double legs = (double)(travel->leg - journey->legs.data) +
                ((double)travel->pieces_done + fraction) / (double)qv_pieces_of_rank(journey);
  return travel->run->progress(
      travel->run->progress_user,
      fmin(travel->done + travel->span * legs / (double)journey->legs.count, 1));
}

static void fill_inputs(const qv_travel *travel, uint64_t origin) {
  const qv_leg *leg = travel->leg;
  for (size_t i = 0; i < leg->inputs.count; i++) {
    const qv_leg_input *input = &leg->inputs.data[i];
    double value = (origin & input->controls) == input->ones ? qv_travel_value(travel, input->value)
                                                             : input->otherwise;
    travel->space->inputs[i] = qv_parity(origin & input->signs) ? -value : value;
  }
}

static qv_status run_plan(qv_travel *travel, uint64_t origin) {
  const qv_leg *leg = travel->leg;
  qv_workspace *space = travel->space;
  fill_inputs(travel, origin);
  bool is_unpacked_on_gpu = travel->journey->packs_on_gpu && leg != travel->journey->legs.data;
  const char *piece = is_unpacked_on_gpu ? space->gpu_in : space->in;
  size_t columns = leg->loaded_bits < 0 ? 0 : (size_t)2 << leg->loaded_bits;
  const qv_table tables[] = {
      {(const double *)piece, 1, columns, (ptrdiff_t)columns, 1},
      {space->inputs, 1, leg->inputs.count, (ptrdiff_t)leg->inputs.count, 1}};
  size_t rows_left = travel->run->inputs.rows - 1 - travel->row;
  uint64_t pieces =
      QV_MIN(QV_BIT(qv_count_bits(leg->started & ~leg->local)), qv_pieces_of_rank(travel->journey));
  qv_run run = {.inputs = {tables, 1},
                .table_count = QV_LENGTH(tables),
                .results = space->slices,
                .progress = travel->run->progress ? report : NULL,
                .progress_user = travel,
                .stream = travel->run->stream,
                .waits = true,
                .rows_to_come = (rows_left + 1) * pieces - QV_MIN(travel->pieces_done, pieces - 1)};
  qv_status status = leg->binding.backend->run(leg->binding.runner, &run);
  if (qv_status_row(status) < 0) return status;
  return qv_status_locate(status, qv_status_location(status), (int64_t)travel->row);
}

static qv_status visit(qv_travel *travel, uint64_t piece) {
  const qv_journey *journey = travel->journey;
  const qv_leg *leg = travel->leg;
  uint64_t number = qv_travel_rank(travel) * qv_pieces_of_rank(journey) + piece;
  uint64_t origin = qv_index_of_place(&leg->in, number << journey->piece_bits);
  if (leg->draws ? !qv_drawing_wants(travel, origin) : !qv_harvest_wants(travel, origin))
    return QV_OK;
  bool is_first = leg == journey->legs.data;
  if (is_first ? !qv_travel_load_first(travel, origin) : qv_parcels_are_zero(travel, piece))
    return QV_OK;
  if (travel->run->progress && !report(travel, 0))
    return qv_status_create(QV_CODE_CANCELLED, "the run was cancelled");
  if (!is_first) QV_TRY(qv_parcels_unpack(travel, piece));
  QV_TRY(run_plan(travel, origin));
  if (leg->draws) qv_drawing_take(travel, origin);
  qv_harvest_piece(travel, origin);
  return leg->stores ? qv_parcels_pack(travel, piece) : QV_OK;
}

/* No rank waits for one that has failed. */
static qv_status agree(const qv_travel *travel, qv_status status) {
  if (status == QV_OK && travel->is_full) status = qv_parcels_blame(travel);
  return qv_communicator_agree_by_name(qv_travel_ranks(travel), status);
}

static qv_status visit_all(qv_travel *travel) {
  const qv_journey *journey = travel->journey;
  bool has_share = qv_travel_rank(travel) >> journey->rank_bits == 0;
  for (; travel->pieces_done < qv_pieces_of_rank(journey); travel->pieces_done++) {
    qv_exchange_clear(travel);
    bool works = has_share && !travel->is_full;
    QV_TRY(agree(travel, works ? visit(travel, travel->pieces_done) : QV_OK));
    if (has_share && travel->leg->traded_ranks) QV_TRY(qv_exchange_trade(travel));
  }
  return QV_OK;
}

static void count_peak(const qv_travel *travel) {
  const qv_workspace *space = travel->space;
  qv_profile *profile = &space->context->profile;
  uint64_t stored = space->fixed_bytes + qv_depot_bytes(space->depot.shape, space->depot.touched);
  if (travel->journey->compression == 0) return;
  profile->peak_stored_bytes = QV_MAX(profile->peak_stored_bytes, stored);
  profile->peak_uncompressed_bytes =
      QV_MAX(profile->peak_uncompressed_bytes, qv_share_bytes(travel->journey));
}

static qv_status run_leg(qv_travel *travel, qv_leg *leg) {
  qv_workspace *space = travel->space;
  travel->leg = leg;
  travel->squared_error = 0;
  travel->given_bytes = travel->kept_bytes = travel->pieces_done = 0;
  for (size_t i = 0, offset = 0; i < leg->binding.plan->result_count; i++) {
    size_t columns = leg->binding.plan->results[i].columns;
    space->slices[i] = (qv_slice){space->out + offset, 1, columns, (ptrdiff_t)columns};
    offset += qv_leg_result_bytes(leg, i);
  }
  if (leg->packs_on_gpu) space->slices[0].data = space->gpu_out;
  qv_trace_span span = qv_trace_begin(space->context->options.trace, "pass over the pieces");
  qv_status status = visit_all(travel), rested = qv_workspace_rest(space, &leg->binding);
  qv_trace_end(span);
  count_peak(travel);
  if (status != QV_OK) return qv_status_first(status, rested);
  QV_TRY(agree(travel, rested));
  qv_depot_turn(&space->depot);
  QV_TRY(qv_exchange_merge(travel, QV_MERGE_SUM_F64, &travel->squared_error, 1));
  travel->drift += sqrt(travel->squared_error);
  return QV_OK;
}

qv_status qv_travel_run(qv_travel *travel) {
  qv_journey *journey = travel->journey;
  qv_workspace *space = travel->space;
  QV_TRY(agree(travel, qv_travel_start(travel)));
  qv_depot_open(&space->depot, qv_depot_shape_of(journey), space->depot_memory, space->depot_bytes);
  qv_harvest_clear(travel);
  for (size_t i = 0; i < journey->legs.count && !journey->legs.data[i].draws; i++)
    QV_TRY(run_leg(travel, &journey->legs.data[i]));
  return qv_harvest_finish(travel);
}

qv_status qv_travel_draw(qv_travel *travel) {
  return run_leg(travel, &travel->journey->legs.data[travel->journey->legs.count - 1]);
}
