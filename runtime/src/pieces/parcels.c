/* A parcel is stored as nothing if it is within the bound of 0, as the codec's body if that is
 * smaller than the parcel, and else as it is. Its size tells which. */
#include "base/error.h"
#include "pieces/bus.h"
#include "pieces/travel.h"

#include <math.h>
#include <string.h>

/* A piece's parcels, which threads share. */
typedef struct errand {
  qv_travel *travel;
  const qv_codec *codec;
  uint64_t first, count; /* the first by its number on this rank */
  size_t reals, element_size;
  double bound;
  void (*handle)(struct errand *self, qv_packer *packer, uint64_t parcel);
  atomic_size_t next;
  atomic_bool is_full;
} errand;

static void work(void *argument, size_t number) {
  enum { CLAIMED_REALS = 1 << 15 };
  errand *self = argument;
  size_t claim = QV_MAX(CLAIMED_REALS / self->reals, 1);
  for (size_t first; (first = atomic_fetch_add(&self->next, claim)) < self->count;)
    for (size_t i = first; i < QV_MIN(first + claim, self->count); i++)
      self->handle(self, &self->travel->space->packers[number], i);
}

static void cut_errand(errand *self, const qv_qubit_order *order, uint64_t piece) {
  const qv_travel *travel = self->travel;
  self->codec = qv_codec_of(travel->space->context, travel->journey->precision);
  self->count = QV_BIT(travel->journey->piece_bits - order->parcel_bits);
  self->first = piece * self->count;
  self->reals = (size_t)2 << order->parcel_bits;
  self->element_size = qv_amplitude_bytes(travel->journey) / 2;
}

static qv_status run_errand(errand *self) {
  qv_workspace *space = self->travel->space;
  qv_profile *profile = &space->context->profile;
  qv_pool_run(space->pool, space->packer_count, work, self);
  qv_status status = QV_OK;
  for (qv_packer *own = space->packers; own < space->packers + space->packer_count; own++) {
    qv_codec_add_totals(&profile->compress, &own->compress);
    qv_codec_add_totals(&profile->decompress, &own->decompress);
    status = qv_status_first(status, own->status);
    *own = (qv_packer){.body = own->body, .reals = own->reals};
  }
  return status;
}

bool qv_parcels_are_zero(const qv_travel *travel, uint64_t piece) {
  int bits = travel->journey->piece_bits - travel->leg->in.parcel_bits;
  return qv_depot_lacks(&travel->space->depot, piece << bits, QV_BIT(bits));
}

static void unpack(errand *self, qv_packer *packer, uint64_t parcel) {
  qv_depot *depot = &self->travel->space->depot;
  double *wide = (double *)self->travel->space->in + parcel * self->reals;
  char *reals = self->element_size == sizeof(double) ? (char *)wide : packer->reals;
  size_t whole = self->reals * self->element_size, bytes = depot->due[self->first + parcel].bytes;
  double start = qv_trace_now();
  qv_depot_take(depot, self->first + parcel, bytes == whole ? reals : packer->body);
  if (bytes == 0) {
    memset(wide, 0, self->reals * sizeof *wide);
  } else if (bytes < whole) {
    packer->status =
        qv_status_first(packer->status, qv_codec_decode(self->codec, packer->body, bytes,
                                                        self->reals, 0, self->reals, reals));
  }
  if (bytes && self->element_size == sizeof(float))
    for (size_t i = 0; i < self->reals; i++) wide[i] = ((const float *)reals)[i];
  if (self->travel->journey->compression > 0)
    qv_codec_count(&packer->decompress, whole, bytes, qv_trace_now() - start);
}

static void take_for_gpu(errand *self, qv_packer *packer, uint64_t parcel) {
  (void)packer;
  qv_workspace *space = self->travel->space;
  size_t whole = self->reals * self->element_size;
  size_t bytes = qv_depot_take(&space->depot, self->first + parcel, space->in + parcel * whole);
  if (bytes == 0) memset(space->in + parcel * whole, 0, whole);
  space->outcomes[parcel].bytes = bytes ? bytes : whole;
}

static qv_bus_load load_of(const errand *self) {
  return (qv_bus_load){self->travel->space, self->travel->run->stream, self->count,
                       self->reals * self->element_size};
}

qv_status qv_parcels_unpack(qv_travel *travel, uint64_t piece) {
  const qv_leg *leg = travel->leg;
  bool is_for_gpu = travel->journey->packs_on_gpu;
  errand self = {.travel = travel, .handle = is_for_gpu ? take_for_gpu : unpack};
  cut_errand(&self, &leg->in, piece);
  /* Only the codec can have put anything beyond the loaded bits. */
  uint64_t loaded = QV_BIT(QV_MAX(leg->loaded_bits - leg->in.parcel_bits, 0));
  while (self.count > loaded) qv_depot_take(&travel->space->depot, self.first + --self.count, NULL);
  QV_TRY(run_errand(&self));
  return is_for_gpu ? qv_piece_bus->upload(load_of(&self)) : QV_OK;
}

/* It stops within the first few reals of a dense state. */
static bool is_negligible(const errand *self, const char *reals, double *out_squares) {
  enum { RUN = 8 };
  double squares[RUN] = {0};
  for (size_t first = 0; first < self->reals; first += RUN) {
    bool is_small = true;
    for (size_t i = 0; i < QV_MIN(RUN, self->reals); i++) {
      double x = qv_real_at(reals, self->element_size, first + i);
      is_small &= fabs(x) <= self->bound;
      squares[i] += x * x;
    }
    if (!is_small) return false;
  }
  for (size_t i = 0; i < RUN; i++) *out_squares += squares[i];
  return true;
}

static void send_on(errand *self, uint64_t parcel, const char *data, size_t bytes) {
  const qv_travel *travel = self->travel;
  const qv_journey *journey = travel->journey;
  int bits = journey->qubits - journey->rank_bits - travel->leg->out.parcel_bits;
  uint64_t rank = qv_travel_rank(travel);
  uint64_t next = qv_combine(travel->leg->moves, rank << bits | (self->first + parcel));
  qv_label label = {next & (QV_BIT(bits) - 1), bytes};
  if (next >> bits != rank)
    qv_exchange_post(travel, (uint32_t)(next >> bits), label, data);
  else if (!qv_depot_put(&travel->space->depot, label.number, data, bytes))
    atomic_store(&self->is_full, true);
}

static void pack(errand *self, qv_packer *packer, uint64_t parcel) {
  qv_workspace *space = self->travel->space;
  size_t whole = self->reals * self->element_size, bytes = whole;
  const char *data = space->out + parcel * whole;
  double start = qv_trace_now(), *squares = &space->outcomes[parcel].squared_error;
  *squares = 0;
  if (is_negligible(self, data, squares)) {
    bytes = 0;
  } else if (self->bound > 0) {
    qv_codec_outcome outcome = qv_codec_encode(
        self->codec, data, self->reals, (qv_codec_bound){self->bound, 0}, packer->body, whole);
    if (outcome.bytes < whole) {
      data = packer->body;
      bytes = outcome.bytes;
      *squares = outcome.squared_error;
    }
  }
  if (bytes) send_on(self, parcel, data, bytes);
  space->outcomes[parcel].bytes = bytes;
  if (self->travel->journey->compression > 0)
    qv_codec_count(&packer->compress, whole, bytes, qv_trace_now() - start);
}

static void pass_on_from_gpu(errand *self, qv_packer *packer, uint64_t parcel) {
  (void)packer;
  const qv_workspace *space = self->travel->space;
  size_t bytes = space->outcomes[parcel].bytes;
  if (bytes) send_on(self, parcel, space->out + parcel * self->reals * self->element_size, bytes);
}

qv_status qv_parcels_pack(qv_travel *travel, uint64_t piece) {
  const qv_leg *leg = travel->leg;
  /* Relative to the root mean square of the amplitudes that may not be 0. One step for all of them
   * gives the least error for the size, and needs no look at the state. */
  errand self = {.travel = travel,
                 .handle = leg->packs_on_gpu ? pass_on_from_gpu : pack,
                 .bound = travel->journey->compression * travel->norm *
                          exp2(-0.5 * qv_count_bits(leg->reached))};
  cut_errand(&self, &leg->out, piece);
  if (leg->packs_on_gpu) QV_TRY(qv_piece_bus->download(load_of(&self), self.bound));
  qv_status status = run_errand(&self);
  for (size_t i = 0; i < self.count; i++) {
    travel->squared_error += travel->space->outcomes[i].squared_error;
    travel->kept_bytes += travel->space->outcomes[i].bytes;
  }
  travel->given_bytes += self.count * self.reals * self.element_size;
  travel->is_full |= atomic_load(&self.is_full);
  return status;
}

qv_status qv_parcels_blame(const qv_travel *travel) {
  const qv_journey *journey = travel->journey;
  const qv_depot *depot = &travel->space->depot;
  double ratio = (double)travel->given_bytes / fmax((double)travel->kept_bytes, 1);
  double room = ldexp(depot->page_count, depot->shape.page_bits);
  /* Of all that will be stored, by this leg's pieces so far, and a last page for each parcel. */
  uint64_t qubits = journey->legs.data[journey->legs.count - 1].started;
  double reached =
      ldexp((double)qv_amplitude_bytes(journey), qv_count_bits(qubits) - journey->rank_bits);
  double needed = fmax(reached / fmax(ratio, 1), room) +
                  ldexp((double)depot->shape.parcels / 2, depot->shape.page_bits);
  qv_status status = qv_status_create(
      QV_CODE_OUT_OF_MEMORY,
      "the state does not compress enough; after pass %td of %zu it shrinks %.2f times at a bound "
      "of %g, to about %s%s in the end, and the memory limit leaves %s beside %s for the pieces in "
      "flight, "
      "so raise the limit or the bound",
      travel->leg - journey->legs.data + 1, journey->legs.count, fmax(ratio, 1),
      journey->compression, qv_size_format(needed).text, journey->rank_bits ? " on each rank" : "",
      qv_size_format(room).text,
      qv_size_format((double)(travel->space->fixed_bytes + travel->space->depot_bytes) - room)
          .text);
  return qv_status_locate(status, (qv_location){0}, (int64_t)travel->row);
}
