/* The matrices are Qiskit's, except where a comment names the specification. */
#include "circuit/library.h"

#include "circuit/real.h"

#include <math.h>
#include <string.h>

static void add_fixed(qv_qasm_circuit *c, qv_gate_kind kind, const uint32_t *targets) {
  qv_qasm_circuit_add(c, kind, targets, NULL);
}
static void add_rotation(qv_qasm_circuit *c, qv_gate_kind kind, const uint32_t *targets,
                         qv_qasm_real angle) {
  qv_qasm_circuit_add(c, kind, targets, &angle);
}

static void add_controlled(qv_qasm_circuit *c, qv_gate_kind kind, uint32_t control, bool negated,
                           uint32_t target) {
  qv_qasm_circuit_push_control(c, control, negated);
  add_fixed(c, kind, &target);
  c->controls.count--;
}

static void identity(qv_qasm_circuit *c, const uint32_t *q, const qv_qasm_real *a) {
  (void)c;
  (void)q;
  (void)a;
}

/* Version 3 defines U with a phase of theta / 2, which makes it 2 pi periodic. */
static void u_of_version_3(qv_qasm_circuit *c, const uint32_t *q, const qv_qasm_real *a) {
  qv_qasm_circuit_add_phase(c, qv_qasm_scale(c, a[0], 0.5));
  qv_qasm_circuit_add(c, QV_GATE_U, q, a);
}

static void u2(qv_qasm_circuit *c, const uint32_t *q, const qv_qasm_real *a) {
  qv_qasm_circuit_add(c, QV_GATE_U, q, (qv_qasm_real[]){qv_qasm_constant(M_PI_2), a[0], a[1]});
}

/* The specification gives the u2 and u3 of stdgates.inc a determinant of 1. */
static void special_u2(qv_qasm_circuit *c, const uint32_t *q, const qv_qasm_real *a) {
  qv_qasm_circuit_add_phase(c, qv_qasm_scale(c, qv_qasm_add(c, a[0], a[1]), -0.5));
  u2(c, q, a);
}

static void special_u3(qv_qasm_circuit *c, const uint32_t *q, const qv_qasm_real *a) {
  qv_qasm_circuit_add_phase(c, qv_qasm_scale(c, qv_qasm_add(c, a[1], a[2]), -0.5));
  qv_qasm_circuit_add(c, QV_GATE_U, q, a);
}

static void cu(qv_qasm_circuit *c, const uint32_t *q, const qv_qasm_real *a) {
  qv_qasm_circuit_push_control(c, q[0], false);
  qv_qasm_circuit_add_phase(c, a[3]);
  qv_qasm_circuit_add(c, QV_GATE_U, q + 1, a);
}

static void r(qv_qasm_circuit *c, const uint32_t *q, const qv_qasm_real *a) {
  qv_qasm_real axis = qv_qasm_offset(c, a[1], -M_PI_2);
  qv_qasm_circuit_add(c, QV_GATE_U, q, (qv_qasm_real[]){a[0], axis, qv_qasm_neg(c, axis)});
}

/* Under the first qubit: Z where the second is 0, and Y where it is 1. */
static void rccx(qv_qasm_circuit *c, const uint32_t *q, const qv_qasm_real *a) {
  (void)a;
  qv_qasm_circuit_push_control(c, q[0], false);
  add_controlled(c, QV_GATE_Z, q[1], true, q[2]);
  add_controlled(c, QV_GATE_Y, q[1], false, q[2]);
}

/* Under the first qubit: rccx, and a factor of i where the second is 1. */
static void rc3x(qv_qasm_circuit *c, const uint32_t *q, const qv_qasm_real *a) {
  qv_qasm_circuit_push_control(c, q[0], false);
  add_fixed(c, QV_GATE_S, q + 1);
  rccx(c, q + 1, a);
}

static void ecr(qv_qasm_circuit *c, const uint32_t *q, const qv_qasm_real *a) {
  (void)a;
  add_rotation(c, QV_GATE_RZX, q, qv_qasm_constant(M_PI_2));
  add_fixed(c, QV_GATE_X, q);
}

static void iswap(qv_qasm_circuit *c, const uint32_t *q, const qv_qasm_real *a) {
  (void)a;
  add_fixed(c, QV_GATE_S, q);
  add_fixed(c, QV_GATE_S, q + 1);
  add_controlled(c, QV_GATE_Z, q[0], false, q[1]);
  add_fixed(c, QV_GATE_SWAP, q);
}

static void dcx(qv_qasm_circuit *c, const uint32_t *q, const qv_qasm_real *a) {
  (void)a;
  add_controlled(c, QV_GATE_X, q[0], false, q[1]);
  add_controlled(c, QV_GATE_X, q[1], false, q[0]);
}

/* exp(-i theta (XX + sign YY) / 4), in a frame that is turned about Z on the first qubit. */
static void exchange(qv_qasm_circuit *c, const uint32_t *q, qv_qasm_real theta, double sign,
                     qv_qasm_real turn) {
  add_rotation(c, QV_GATE_RZ, q, turn);
  add_rotation(c, QV_GATE_RXX, q, qv_qasm_scale(c, theta, 0.5));
  add_rotation(c, QV_GATE_RYY, q, qv_qasm_scale(c, theta, 0.5 * sign));
  add_rotation(c, QV_GATE_RZ, q, qv_qasm_neg(c, turn));
}

static void xx_plus_yy(qv_qasm_circuit *c, const uint32_t *q, const qv_qasm_real *a) {
  exchange(c, q, a[0], 1, a[1]);
}
static void xx_minus_yy(qv_qasm_circuit *c, const uint32_t *q, const qv_qasm_real *a) {
  exchange(c, q, a[0], -1, qv_qasm_neg(c, a[1]));
}

static void xy(qv_qasm_circuit *c, const uint32_t *q, const qv_qasm_real *a) {
  add_rotation(c, QV_GATE_RXX, q, qv_qasm_scale(c, a[0], -0.5));
  add_rotation(c, QV_GATE_RYY, q, qv_qasm_scale(c, a[0], -0.5));
}

/* A phase for the state in which the two qubits have these values. */
static void add_state_phase(qv_qasm_circuit *c, const uint32_t *q, bool first, bool second,
                            qv_qasm_real phase) {
  qv_qasm_circuit_push_control(c, q[0], !first);
  qv_qasm_circuit_push_control(c, q[1], !second);
  qv_qasm_circuit_add_phase(c, phase);
  c->controls.count -= 2;
}

static void cphaseshift00(qv_qasm_circuit *c, const uint32_t *q, const qv_qasm_real *a) {
  add_state_phase(c, q, false, false, a[0]);
}
static void cphaseshift01(qv_qasm_circuit *c, const uint32_t *q, const qv_qasm_real *a) {
  add_state_phase(c, q, false, true, a[0]);
}
static void cphaseshift10(qv_qasm_circuit *c, const uint32_t *q, const qv_qasm_real *a) {
  add_state_phase(c, q, true, false, a[0]);
}

static void pswap(qv_qasm_circuit *c, const uint32_t *q, const qv_qasm_real *a) {
  cphaseshift01(c, q, a);
  cphaseshift10(c, q, a);
  add_fixed(c, QV_GATE_SWAP, q);
}

static void gpi(qv_qasm_circuit *c, const uint32_t *q, const qv_qasm_real *a) {
  add_fixed(c, QV_GATE_X, q);
  add_rotation(c, QV_GATE_RZ, q, qv_qasm_scale(c, a[0], 2));
}

static void gpi2(qv_qasm_circuit *c, const uint32_t *q, const qv_qasm_real *a) {
  r(c, q, (qv_qasm_real[]){qv_qasm_constant(M_PI_2), a[0]});
}

/* rxx, in frames that are turned about Z. */
static void ms(qv_qasm_circuit *c, const uint32_t *q, const qv_qasm_real *a) {
  for (size_t i = 0; i < 2; i++) add_rotation(c, QV_GATE_RZ, q + i, qv_qasm_neg(c, a[i]));
  add_rotation(c, QV_GATE_RXX, q, a[2]);
  for (size_t i = 0; i < 2; i++) add_rotation(c, QV_GATE_RZ, q + i, a[i]);
}

static void maximal_zz(qv_qasm_circuit *c, const uint32_t *q, const qv_qasm_real *a) {
  (void)a;
  add_rotation(c, QV_GATE_RZZ, q, qv_qasm_constant(M_PI_2));
}

static void rxxyyzz(qv_qasm_circuit *c, const uint32_t *q, const qv_qasm_real *a) {
  add_rotation(c, QV_GATE_RXX, q, a[0]);
  add_rotation(c, QV_GATE_RYY, q, a[1]);
  add_rotation(c, QV_GATE_RZZ, q, a[2]);
}

#define TABLE(text, parameters, qubits, table_kind)                                                \
  {.name = (text), .parameter_count = (parameters), .qubit_count = (qubits), .kind = (table_kind)}
#define COMPOSITE(text, parameters, qubits, function)                                              \
  {.name = (text), .parameter_count = (parameters), .qubit_count = (qubits), .expand = (function)}

static const qv_qasm_gate builtins[] = {
    TABLE("U", 3, 1, QV_GATE_U),
    TABLE("CX", 0, 2, QV_GATE_X),
    TABLE("gphase", 1, 0, QV_GATE_GPHASE),
};

static const qv_qasm_gate version_3_builtins[] = {COMPOSITE("U", 3, 1, u_of_version_3)};

/* Every include brings them all: exporters use names that the file they include does not have. */
static const qv_qasm_gate library[] = {
    COMPOSITE("id", 0, 1, identity),
    COMPOSITE("u0", 1, 1, identity),
    COMPOSITE("delay", 1, 1, identity),
    TABLE("x", 0, 1, QV_GATE_X),
    TABLE("y", 0, 1, QV_GATE_Y),
    TABLE("z", 0, 1, QV_GATE_Z),
    TABLE("h", 0, 1, QV_GATE_H),
    TABLE("s", 0, 1, QV_GATE_S),
    TABLE("sdg", 0, 1, QV_GATE_SDG),
    TABLE("t", 0, 1, QV_GATE_T),
    TABLE("tdg", 0, 1, QV_GATE_TDG),
    TABLE("sx", 0, 1, QV_GATE_SX),
    TABLE("sxdg", 0, 1, QV_GATE_SXDG),
    TABLE("p", 1, 1, QV_GATE_P),
    TABLE("phase", 1, 1, QV_GATE_P),
    TABLE("u1", 1, 1, QV_GATE_P),
    TABLE("rx", 1, 1, QV_GATE_RX),
    TABLE("ry", 1, 1, QV_GATE_RY),
    TABLE("rz", 1, 1, QV_GATE_RZ),
    COMPOSITE("r", 2, 1, r),
    COMPOSITE("u2", 2, 1, u2),
    TABLE("u3", 3, 1, QV_GATE_U),
    TABLE("u", 3, 1, QV_GATE_U),
    TABLE("cx", 0, 2, QV_GATE_X),
    TABLE("cnot", 0, 2, QV_GATE_X),
    TABLE("cy", 0, 2, QV_GATE_Y),
    TABLE("cz", 0, 2, QV_GATE_Z),
    TABLE("ch", 0, 2, QV_GATE_H),
    TABLE("cs", 0, 2, QV_GATE_S),
    TABLE("csdg", 0, 2, QV_GATE_SDG),
    TABLE("csx", 0, 2, QV_GATE_SX),
    TABLE("cp", 1, 2, QV_GATE_P),
    TABLE("cphase", 1, 2, QV_GATE_P),
    TABLE("cu1", 1, 2, QV_GATE_P),
    TABLE("crx", 1, 2, QV_GATE_RX),
    TABLE("cry", 1, 2, QV_GATE_RY),
    TABLE("crz", 1, 2, QV_GATE_RZ),
    TABLE("cu3", 3, 2, QV_GATE_U),
    COMPOSITE("cu", 4, 2, cu),
    TABLE("swap", 0, 2, QV_GATE_SWAP),
    COMPOSITE("iswap", 0, 2, iswap),
    COMPOSITE("dcx", 0, 2, dcx),
    COMPOSITE("ecr", 0, 2, ecr),
    TABLE("rxx", 1, 2, QV_GATE_RXX),
    TABLE("ryy", 1, 2, QV_GATE_RYY),
    TABLE("rzz", 1, 2, QV_GATE_RZZ),
    TABLE("rzx", 1, 2, QV_GATE_RZX),
    COMPOSITE("xx_plus_yy", 2, 2, xx_plus_yy),
    COMPOSITE("xx_minus_yy", 2, 2, xx_minus_yy),
    TABLE("ccx", 0, 3, QV_GATE_X),
    TABLE("ccz", 0, 3, QV_GATE_Z),
    TABLE("cswap", 0, 3, QV_GATE_SWAP),
    COMPOSITE("rccx", 0, 3, rccx),
    TABLE("c3x", 0, 4, QV_GATE_X),
    TABLE("c3sqrtx", 0, 4, QV_GATE_SX),
    TABLE("c3sx", 0, 4, QV_GATE_SX),
    COMPOSITE("rc3x", 0, 4, rc3x),
    COMPOSITE("rcccx", 0, 4, rc3x),
    TABLE("c4x", 0, 5, QV_GATE_X),
};

static const qv_qasm_gate stdgates_overrides[] = {
    COMPOSITE("u2", 2, 1, special_u2),
    COMPOSITE("u3", 3, 1, special_u3),
};

/* Amazon Braket's further gates, with its matrices. */
static const qv_qasm_gate braket_gates[] = {
    COMPOSITE("i", 0, 1, identity),
    TABLE("si", 0, 1, QV_GATE_SDG),
    TABLE("ti", 0, 1, QV_GATE_TDG),
    TABLE("v", 0, 1, QV_GATE_SX),
    TABLE("vi", 0, 1, QV_GATE_SXDG),
    TABLE("phaseshift", 1, 1, QV_GATE_P),
    COMPOSITE("prx", 2, 1, r),
    COMPOSITE("gpi", 1, 1, gpi),
    COMPOSITE("gpi2", 1, 1, gpi2),
    TABLE("cnot", 0, 2, QV_GATE_X),
    TABLE("cv", 0, 2, QV_GATE_SX),
    TABLE("cphaseshift", 1, 2, QV_GATE_P),
    COMPOSITE("cphaseshift00", 1, 2, cphaseshift00),
    COMPOSITE("cphaseshift01", 1, 2, cphaseshift01),
    COMPOSITE("cphaseshift10", 1, 2, cphaseshift10),
    COMPOSITE("pswap", 1, 2, pswap),
    TABLE("xx", 1, 2, QV_GATE_RXX),
    TABLE("yy", 1, 2, QV_GATE_RYY),
    TABLE("zz", 1, 2, QV_GATE_RZZ),
    COMPOSITE("xy", 1, 2, xy),
    COMPOSITE("ms", 3, 2, ms),
    TABLE("ccnot", 0, 3, QV_GATE_X),
};

/* Quantinuum's native gates, as pytket writes them. */
static const qv_qasm_gate hqslib1_gates[] = {
    TABLE("Rz", 1, 1, QV_GATE_RZ),       COMPOSITE("U1q", 2, 1, r),
    COMPOSITE("ZZ", 0, 2, maximal_zz),   TABLE("RZZ", 1, 2, QV_GATE_RZZ),
    COMPOSITE("Rxxyyzz", 3, 2, rxxyyzz),
};

#define COUNT(gates) (sizeof(gates) / sizeof *(gates))

static const struct {
  const char *file;
  const qv_qasm_gate *own; /* beside those of the library, or in their place */
  size_t own_count;
} includes[] = {
    {"qelib1.inc", NULL, 0},
    {"stdgates.inc", stdgates_overrides, COUNT(stdgates_overrides)},
    {QV_QASM_BRAKET_INCLUDE, braket_gates, COUNT(braket_gates)},
    {"hqslib1.inc", hqslib1_gates, COUNT(hqslib1_gates)},
    {"hqslib1_dev.inc", hqslib1_gates, COUNT(hqslib1_gates)},
};

static void install(qv_qasm_unit *unit, const qv_qasm_gate *gates, size_t count) {
  qv_qasm_spend(unit, count);
  for (size_t i = 0; i < count; i++) {
    qv_qasm_name *name = qv_qasm_intern_string(unit, gates[i].name);
    if (!name->gate || !name->gate->definition) name->gate = &gates[i];
  }
}

void qv_qasm_library_install_builtins(qv_qasm_unit *unit, int version) {
  install(unit, builtins, COUNT(builtins));
  if (version == 3) install(unit, version_3_builtins, COUNT(version_3_builtins));
}

bool qv_qasm_library_include(qv_qasm_unit *unit, const char *file) {
  for (size_t i = 0; i < COUNT(includes); i++) {
    if (strcmp(includes[i].file, file) != 0) continue;
    install(unit, library, COUNT(library));
    install(unit, includes[i].own, includes[i].own_count);
    return true;
  }
  return false;
}

static const qv_qasm_gate *find(const qv_qasm_gate *gates, size_t count, const char *name,
                                size_t length) {
  for (size_t i = 0; i < count; i++)
    if (strncmp(gates[i].name, name, length) == 0 && strlen(gates[i].name) == length)
      return &gates[i];
  return NULL;
}

const qv_qasm_gate *qv_qasm_library_find(const char *name) {
  return find(library, COUNT(library), name, strlen(name));
}

const char *qv_qasm_library_vendor_include(const char *name) {
  for (size_t i = 0; i < COUNT(includes); i++)
    if (find(includes[i].own, includes[i].own_count, name, strlen(name))) return includes[i].file;
  return NULL;
}

static bool contains(const char *text, size_t length, const char *part) {
  return memmem(text, length, part, strlen(part));
}

/* Braket ends an export with measurements into `b` or with a pragma for each result. A program that
 * was typed for it shows by a line that starts with one of its gates. */
bool qv_qasm_library_suits_braket(const char *text, size_t length) {
  if (contains(text, length, "include ")) return false;
  if (contains(text, length, "#pragma braket ") || contains(text, length, "\nb[0] = measure "))
    return true;
  for (size_t at = 0; at < length;) {
    size_t start = at;
    while (at < length && text[at] != ' ' && text[at] != '(' && text[at] != '\n') at++;
    if (find(braket_gates, COUNT(braket_gates), text + start, at - start)) return true;
    while (at < length && text[at] != '\n') at++;
    at++;
  }
  return false;
}

bool qv_qasm_gate_shows_a_turn(const qv_qasm_gate *gate, bool is_controlled) {
  if (gate->expand == cu || gate->expand == xx_plus_yy || gate->expand == xx_minus_yy ||
      gate->expand == xy)
    return true;
  if (gate->expand) return is_controlled && (gate->expand == r || gate->expand == special_u3);
  return gate->kind != QV_GATE_P && gate->kind != QV_GATE_GPHASE &&
         (is_controlled || gate->qubit_count > qv_gate_describe(gate->kind)->target_count);
}

void qv_qasm_library_apply(qv_qasm_circuit *circuit, const qv_qasm_gate *gate,
                           const uint32_t *qubits, const qv_qasm_real *angles) {
  size_t outer_controls = circuit->controls.count;
  if (gate->expand) {
    gate->expand(circuit, qubits, angles);
  } else {
    uint32_t controls = gate->qubit_count - qv_gate_describe(gate->kind)->target_count;
    for (uint32_t i = 0; i < controls; i++) qv_qasm_circuit_push_control(circuit, qubits[i], false);
    qv_qasm_circuit_add(circuit, gate->kind, qubits + controls, angles);
  }
  circuit->controls.count = outer_controls;
}
