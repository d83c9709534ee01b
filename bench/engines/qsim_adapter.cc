// Runs a table of rows through qsim's C++ library. qsim_build.py compiles it for each instruction
// set. qsim's own runner would fuse the circuit again for each row; here the fusion is found once,
// and a row only multiplies out the matrices that depend on it.
#include "fuser_mqubit.h"
#include "gate_appl.h"
#include "gates_qsim.h"
#include "io.h"
#include "parfor.h"
#include "simmux.h"
#include "util_cpu.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <vector>

namespace {

using Gate = qsim::GateQSim<float>;
using Fuser = qsim::MultiQubitGateFuser<qsim::IO, Gate>;
using Simulator = qsim::Simulator<qsim::ParallelFor>;
using StateSpace = Simulator::StateSpace;

// qsim.py mirrors both of these.
enum Kind : int { kH, kX, kRX, kRY, kRZ, kZ, kPhase };
struct GateSpec {
  Kind kind;
  int moment;
  int target;
  int controls; // a bit for each
  int column;   // or -1, and then the factor is the angle
  double factor;
};

struct Block {
  float re[2][2], im[2][2];
};

Block target_block(Kind kind, float angle) {
  const float c = std::cos(angle / 2), s = std::sin(angle / 2), h = std::sqrt(0.5f);
  switch (kind) {
  case kH:
    return {{{h, h}, {h, -h}}, {}};
  case kX:
    return {{{0, 1}, {1, 0}}, {}};
  case kRX:
    return {{{c, 0}, {0, c}}, {{0, -s}, {-s, 0}}};
  case kRY:
    return {{{c, -s}, {s, c}}, {}};
  case kRZ:
    return {{{c, 0}, {0, c}}, {{-s, 0}, {0, s}}};
  case kZ:
    return {{{1, 0}, {0, -1}}, {}};
  case kPhase:
    return {{{1, 0}, {0, c * c - s * s}}, {{0, 0}, {0, 2 * s * c}}};
  }
  __builtin_unreachable();
}

// Overwrites the 2 x 2 block that acts on the target, where controls inside the matrix are 1.
void set_angle(Gate &gate, const GateSpec &spec, float angle) {
  const Block block = target_block(spec.kind, angle);
  const int side = 1 << gate.qubits.size();
  const int target_bit =
      side == 2 ? 1 : 1 << __builtin_popcount(spec.controls & ((1 << spec.target) - 1));
  const int control_bit = side - 1 - target_bit;
  for (int row = 0; row < 2; row++)
    for (int column = 0; column < 2; column++) {
      const int at = (control_bit + row * target_bit) * side + control_bit + column * target_bit;
      gate.matrix[2 * at] = block.re[row][column];
      gate.matrix[2 * at + 1] = block.im[row][column];
    }
}

// qsim fuses a dense gate, such as its cnot and fsim, and never a controlled gate.
Gate make_gate(const GateSpec &spec, bool dense_controls) {
  Gate gate = qsim::GateId1<float>::Create(spec.moment, spec.target);
  std::vector<unsigned> controls;
  for (unsigned qubit = 0; spec.controls >> qubit; qubit++)
    if (spec.controls >> qubit & 1) controls.push_back(qubit);
  if (dense_controls || (spec.kind == kX && controls.size() == 1)) {
    gate.qubits.insert(gate.qubits.end(), controls.begin(), controls.end());
    std::sort(gate.qubits.begin(), gate.qubits.end());
    qsim::MatrixIdentity(1u << gate.qubits.size(), gate.matrix);
  } else if (!controls.empty()) {
    qsim::MakeControlledGate(std::move(controls), gate);
  }
  set_angle(gate, spec, float(spec.factor));
  return gate;
}

// What one row in flight needs. `fused` points into `gates`.
struct Lane {
  std::vector<Gate> gates;
  std::vector<Fuser::GateFused> fused;
  std::vector<Fuser::GateFused *> varying; // those that depend on the row
  StateSpace::State state = StateSpace::Null();
};

struct Batch {
  std::vector<GateSpec> specs;
  std::vector<Lane> lanes;
  unsigned threads_per_lane;
};

// A state is a run of real parts as long as a vector, then as many imaginary parts, and so on.
void write_probabilities(const StateSpace::State &state, unsigned threads, float *out) {
  const uint64_t width = StateSpace::MinSize(0) / 2, size = uint64_t{1} << state.num_qubits();
  const float *amplitudes = state.get();
  auto square = [&](uint64_t first, uint64_t count) {
    const float *re = amplitudes + 2 * first, *im = re + width;
#pragma omp simd
    for (uint64_t i = 0; i < count; i++) out[first + i] = re[i] * re[i] + im[i] * im[i];
  };
  if (size < width) return square(0, size);
  qsim::ParallelFor(threads).Run(
      size / width, [&](unsigned, unsigned, uint64_t run) { square(run * width, width); });
}

void run_row(const Batch &batch, Lane &lane, const double *row, float *out) {
  for (size_t i = 0; i < batch.specs.size(); i++) {
    const GateSpec &spec = batch.specs[i];
    if (spec.column >= 0) set_angle(lane.gates[i], spec, float(spec.factor * row[spec.column]));
  }
  for (Fuser::GateFused *gate : lane.varying) qsim::CalculateFusedMatrix(*gate);
  const Simulator simulator(batch.threads_per_lane);
  StateSpace(batch.threads_per_lane).SetStateZero(lane.state);
  for (const auto &gate : lane.fused) qsim::ApplyFusedGate(simulator, gate, lane.state);
  write_probabilities(lane.state, batch.threads_per_lane, out);
}

} // namespace

// Null if a state does not fit or the fuser refuses the circuit.
extern "C" void *batch_create(unsigned qubits, const GateSpec *specs, size_t gate_count,
                              unsigned fusion, bool dense_controls, unsigned lanes,
                              unsigned threads_per_lane) {
  std::unique_ptr<Batch> batch(
      new Batch{{specs, specs + gate_count}, std::vector<Lane>(lanes), threads_per_lane});
  for (Lane &lane : batch->lanes) {
    for (const GateSpec &spec : batch->specs) lane.gates.push_back(make_gate(spec, dense_controls));
    lane.fused = Fuser::FuseGates({fusion, 0}, qubits, lane.gates);
    auto varies = [&](const Gate *gate) { return specs[gate - lane.gates.data()].column >= 0; };
    for (Fuser::GateFused &fused : lane.fused)
      if (std::any_of(fused.gates.begin(), fused.gates.end(), varies))
        lane.varying.push_back(&fused);
    lane.state = StateSpace::Create(qubits);
    if (lane.fused.empty() || StateSpace::IsNull(lane.state)) return nullptr;
  }
  // As qsim's denormals_are_zeros option does, but on every thread of OpenMP's pool.
#pragma omp parallel num_threads(lanes *threads_per_lane)
  qsim::SetFlushToZeroAndDenormalsAreZeros();
  return batch.release();
}

extern "C" void batch_run(void *handle, const double *table, size_t rows, size_t columns,
                          float *out) {
  Batch &batch = *static_cast<Batch *>(handle);
  const size_t lanes = batch.lanes.size();
  const size_t size = size_t{1} << batch.lanes[0].state.num_qubits();
  auto run_share = [&](size_t lane) {
    for (size_t row = rows * lane / lanes; row < rows * (lane + 1) / lanes; row++)
      run_row(batch, batch.lanes[lane], table + row * columns, out + row * size);
  };
  // Within another parallel region, even one of a single thread, qsim's would start new threads.
  if (lanes == 1) return run_share(0);
#pragma omp parallel for num_threads(lanes)
  for (size_t lane = 0; lane < lanes; lane++) run_share(lane);
}

extern "C" void batch_destroy(void *handle) { delete static_cast<Batch *>(handle); }
