/* How large a piece is. Larger ones mean fewer legs, and leave less room for the stored state. */
#include "base/error.h"
#include "pieces/journey.h"

#include <math.h>

enum {
  MAX_PIECE_BITS = 30,     /* a program counts its parameters in 32 bits */
  MAX_GPU_PIECE_BITS = 26, /* pinning the host's buffers would outlast what larger ones save */
  PIECES_ON_A_GPU = 8,     /* a plan's states, and the buffers of its copies */
};

/* The share of the memory that the pieces in flight take at most, beside a compressed state. */
#define WORKING_SHARE 0.2

/* A piece as it is loaded, in f64; as its plan holds it; and as it is written. */
static double working_bytes(const qv_journey *journey, int piece_bits) {
  return ldexp((double)(2 * sizeof(double) + 2 * qv_amplitude_bytes(journey)), piece_bits);
}

qv_status qv_journey_refuse(const qv_journey *journey, double bytes, double limit) {
  double ranks = ldexp(1, journey->rank_bits);
  qv_size_text needed = qv_size_format(bytes), left = qv_size_format(fmax(limit, 0));
  if (journey->compression > 0)
    return qv_status_create(QV_CODE_OUT_OF_MEMORY,
                            "compressed, %d qubits need at least %s for the pieces in flight and "
                            "their tables, and the memory limit leaves %s",
                            journey->qubits, needed.text, left.text);
  return qv_status_create(
      QV_CODE_OUT_OF_MEMORY,
      "split among %.0f rank%s, %d qubits need %s on each, and the memory limit "
      "leaves %s",
      ranks, journey->rank_bits ? "s" : "", journey->qubits, needed.text, left.text);
}

qv_status qv_journey_cut(qv_journey *journey, const qv_journey_order *order, int widest_gate) {
  const qv_communicator *communicator = order->context->options.communicator;
  int qubits = journey->qubits;
  int rank_bits = communicator ? 31 - __builtin_clz(communicator->size) : 0;
  /* Two legs share at least 2 * least - qubits, which span the parcels. Smaller pieces could leave
   * too little in a parcel, or so many parcels that their tables outgrow the pieces. */
  int least = QV_MAX((qubits + QV_MIN_PARCEL_BITS + 1) / 2, (2 * qubits - rank_bits) / 3);
  if (order->piece_bits) least = order->piece_bits;
  least = journey->piece_bits = QV_MIN(QV_MAX(least, widest_gate), qubits);
  journey->rank_bits = QV_MIN(rank_bits, qubits - least);
  journey->compression = order->compression;
  if (order->piece_bits) return QV_OK;

  double share = (double)qv_share_bytes(journey), working = working_bytes(journey, least);
  /* An exact state needs its tables too, and its plans their coefficients. */
  if (share * (1 + 1.0 / 16) + 2 * working + 0x1p20 <= order->room) journey->compression = 0;
  double needed = working + (journey->compression > 0 ? 0 : share);
  if (needed > order->room) return qv_journey_refuse(journey, needed, order->room);
  double allowed =
      journey->compression > 0 ? order->room * WORKING_SHARE : (order->room - share) / 2;
  int most = order->is_on_gpus ? MAX_GPU_PIECE_BITS : MAX_PIECE_BITS;
  for (int bits = least + 1; bits <= QV_MIN(qubits - journey->rank_bits, most); bits++)
    if (working_bytes(journey, bits) <= allowed &&
        ldexp(2 * sizeof(double) * PIECES_ON_A_GPU, bits) <= order->gpu_room)
      journey->piece_bits = bits;
  return QV_OK;
}
