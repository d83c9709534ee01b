/* A stored program comes back whole, and anything else is refused. */
#include "dynamic/tests/story.h"
#include "format/program_records.h"
#include "program/program.h"
#include "support.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static qv_sink store(const qv_program *program, uint32_t flags) {
  qv_sink stored = {0};
  CHECK_OK(qv_program_serialize(program, flags, NULL, 0, &stored.capacity));
  stored.data = test_allocate(stored.capacity, 1);
  CHECK_OK(qv_program_serialize(program, flags, stored.data, stored.capacity, &stored.size));
  CHECK(stored.size == stored.capacity, "the size changed");
  return stored;
}

static qv_sink read_sample(void) {
  qv_sink sample = {.data = test_allocate(4096, 1), .capacity = 4096};
  FILE *file = fopen(SAMPLES "/version_1.qvp", "rb");
  CHECK(file, "the sample is missing");
  sample.size = fread(sample.data, 1, sample.capacity, file);
  fclose(file);
  return sample;
}

static qv_status try_reading(const uint8_t *bytes, size_t size) {
  /* A copy of the exact size, so that a sanitizer sees any read beyond it. */
  void *copy = memcpy(test_allocate(size ? size : 1, 1), bytes, size);
  qv_program *program;
  qv_status status = qv_program_deserialize(copy, size, &program);
  CHECK((status == QV_OK) == (program != NULL), "a program comes with success alone");
  qv_program_destroy(program);
  free(copy);
  return status;
}

static bool same_bytes(const void *a, const void *b, size_t size) {
  return size == 0 || memcmp(a, b, size) == 0;
}

static bool same_place(qv_location a, qv_location b) {
  return a.line == b.line && a.column == b.column &&
         (a.file && b.file ? strcmp(a.file, b.file) == 0 : a.file == b.file);
}

static void check_same_gate(qv_gate a, qv_gate b) {
  CHECK(a.kind == b.kind && a.target_count == b.target_count &&
            a.control_count == b.control_count && a.operand_count == b.operand_count &&
            same_bytes(a.targets, b.targets, a.target_count * sizeof *a.targets) &&
            same_bytes(a.operands, b.operands, a.operand_count * sizeof *a.operands) &&
            same_place(a.location, b.location),
        "a gate differs");
  for (size_t i = 0; i < a.control_count; i++)
    CHECK(a.controls[i].qubit == b.controls[i].qubit &&
              a.controls[i].negated == b.controls[i].negated,
          "a control differs");
}

static void check_same(const qv_program *a, const qv_program *b) {
  CHECK(a->qubit_count == b->qubit_count && a->bit_count == b->bit_count &&
            a->parameter_count == b->parameter_count && a->nodes.count == b->nodes.count &&
            a->gates.count == b->gates.count && a->events.count == b->events.count &&
            a->is_dynamic == b->is_dynamic && a->open_ifs == b->open_ifs &&
            same_bytes(a->qubits, b->qubits, a->qubit_count * sizeof *a->qubits) &&
            same_bytes(a->bit_sources, b->bit_sources, a->bit_count * sizeof *a->bit_sources) &&
            same_bytes(a->written_bits, b->written_bits, a->bit_count),
        "the shapes differ");
  const qv_preparation *p = &a->preparation, *q = &b->preparation;
  CHECK(!p->qubits == !q->qubits && p->qubit_count == q->qubit_count &&
            p->first_column == q->first_column && same_place(p->location, q->location) &&
            (!p->qubits || same_bytes(p->qubits, q->qubits, p->qubit_count * sizeof *p->qubits)),
        "the prepared states differ");
  for (size_t i = 0; i < a->nodes.count; i++)
    CHECK(same_bytes(&a->nodes.data[i], &b->nodes.data[i], sizeof(qv_node)), "value %zu", i);
  for (size_t i = 0; i < a->gates.count; i++)
    check_same_gate(qv_program_gate(a, i), qv_program_gate(b, i));
  for (size_t i = 0; i < a->events.count; i++) {
    qv_program_event x = a->events.data[i], y = b->events.data[i];
    CHECK(x.kind == y.kind && x.qubit == y.qubit && x.bit == y.bit && x.value == y.value &&
              x.gates_before == y.gates_before && same_place(x.location, y.location),
          "event %zu differs", i);
  }
}

/* Destroys the program. */
static void check_round_trip(qv_program *program) {
  qv_sink stored = store(program, 0);
  qv_program *back;
  CHECK_OK(qv_program_deserialize(stored.data, stored.size, &back));
  free(stored.data);
  check_same(program, back);
  qv_program_destroy(back);
  qv_program_destroy(program);
}

/* By name, so that a renumbered gate or operator no longer matches the sample. */
static void add_all_gates_and_operators(qv_program *program, const char *file) {
  static const qv_operator operators[] = {
      QV_OPERATOR_ADD,  QV_OPERATOR_SUB,   QV_OPERATOR_MUL,   QV_OPERATOR_DIV,
      QV_OPERATOR_POW,  QV_OPERATOR_FMOD,  QV_OPERATOR_ATAN2, QV_OPERATOR_COPYSIGN,
      QV_OPERATOR_MIN,  QV_OPERATOR_MAX,   QV_OPERATOR_NEG,   QV_OPERATOR_ABS,
      QV_OPERATOR_SIGN, QV_OPERATOR_FLOOR, QV_OPERATOR_CEIL,  QV_OPERATOR_TRUNC,
      QV_OPERATOR_SQRT, QV_OPERATOR_EXP,   QV_OPERATOR_LOG,   QV_OPERATOR_SIN,
      QV_OPERATOR_COS,  QV_OPERATOR_TAN,   QV_OPERATOR_ASIN,  QV_OPERATOR_ACOS,
      QV_OPERATOR_ATAN, QV_OPERATOR_LESS,  QV_OPERATOR_EQUAL, QV_OPERATOR_KEEP};
  static const char *const gates[] = {"gphase", "x",   "y",    "z",    "h",   "s",   "sdg",
                                      "t",      "tdg", "sx",   "sxdg", "p",   "rx",  "ry",
                                      "rz",     "u",   "swap", "rxx",  "ryy", "rzz", "rzx"};
  qv_value zero = test_constant(program, -0.0), one = test_constant(program, 1);
  qv_value x = test_parameter(program, 0), angles[3] = {x, one, x};
  for (size_t i = 0; i < QV_LENGTH(operators); i++)
    angles[0] = test_operation(program, operators[i], x, one);
  const uint32_t targets[] = {1, 0};
  for (uint32_t i = 0; i < QV_LENGTH(gates); i++) {
    qv_gate gate = {.targets = targets,
                    .controls = (qv_control[]){{2, true}, {199, false}},
                    .control_count = i % 3,
                    .operands = angles,
                    .location = {i == 5 ? "included.inc" : file, i + 120, 3}};
    CHECK(qv_gate_find(gates[i], strlen(gates[i]), &gate.kind), "no gate %s", gates[i]);
    gate.target_count = qv_gate_describe(gate.kind)->target_count;
    gate.operand_count = qv_gate_describe(gate.kind)->operand_count;
    CHECK_OK(qv_program_add_gate(program, &gate));
  }
  const qv_value entries[] = {zero, zero, one, zero, zero, one, zero, zero};
  CHECK_OK(qv_program_add_gate(program, &(qv_gate){.kind = QV_GATE_MATRIX,
                                                   .targets = targets,
                                                   .target_count = 1,
                                                   .operands = entries,
                                                   .operand_count = 8}));
}

/* All that version 1 can hold. */
static qv_program *sample_program(const char *file) {
  qv_program *program;
  CHECK_OK(qv_program_create(200, 3, 9, &program));
  CHECK_OK(qv_program_prepare_state(program, (uint32_t[]){2, 0}, 2, 1, (qv_location){file, 1, 1}));
  add_all_gates_and_operators(program, file);
  qv_value outcome, bit;
  CHECK_OK(qv_program_add_measure_at(program, 1, 2, (qv_location){NULL, 7, 0}));
  CHECK_OK(qv_program_add_outcome(program, 0, (qv_location){file, 200, 1}, &outcome));
  CHECK_OK(qv_program_read_bit(program, 2, &bit));
  qv_value both = test_operation(program, QV_OPERATOR_MUL, outcome, bit);
  CHECK_OK(qv_program_begin_if(program, both, (qv_location){file, 201, 1}));
  CHECK_OK(qv_program_add_reset(program, 2, (qv_location){file, 202, 3}));
  CHECK_OK(qv_program_write_bit(program, 0, outcome));
  CHECK_OK(qv_program_end_if(program));
  CHECK_OK(test_rotate(program, QV_GATE_RX, 2, both, (qv_location){0}));
  return program;
}

START_TEST(the_sample_of_version_1_is_read_and_written) {
  qv_sink sample = read_sample();
  qv_program *expected = sample_program("sample.qasm"), *program;
  qv_sink stored = store(expected, 0);
  CHECK_OK(qv_program_deserialize(sample.data, sample.size, &program));
  check_same(expected, program);
  ck_assert_uint_eq(stored.size, sample.size);
  ck_assert_mem_eq(stored.data, sample.data, sample.size);
  qv_program_destroy(expected);
  qv_program_destroy(program);
  free(stored.data);
  free(sample.data);
}
END_TEST

START_TEST(the_checksum_is_crc_32) {
  ck_assert_uint_eq(qv_checksum((const uint8_t *)"123456789", 9), 0xcbf43926);
}
END_TEST

START_TEST(random_programs_come_back_whole) {
  for (uint64_t trial = 1; trial <= 200; trial++) {
    uint64_t seed = trial;
    test_circuit circuit = test_random_circuit(&seed, 1 + (trial % 7), trial % 40);
    if (trial % 3 == 0) test_prepare(&circuit, &seed, (uint32_t)(trial % circuit.qubit_count));
    check_round_trip(test_program(&circuit));
    test_circuit_destroy(&circuit);
    story dynamic = story_at_random(&seed, 2 + (trial % 4), trial % 6);
    check_round_trip(story_program(&dynamic));
    test_circuit_destroy(&dynamic.circuit);
  }
}
END_TEST

START_TEST(empty_and_unfinished_programs_come_back_whole) {
  qv_program *program;
  CHECK_OK(qv_program_create(0, 0, 0, &program));
  check_round_trip(program);
  CHECK_OK(qv_program_create(1, 0, UINT32_MAX, &program));
  test_constant(program, -nan("5"));
  test_constant(program, INFINITY);
  CHECK_OK(qv_program_begin_if(program, test_parameter(program, UINT32_MAX - 1),
                               (qv_location){"", UINT32_MAX, UINT32_MAX}));
  check_round_trip(program);
}
END_TEST

START_TEST(without_locations_a_file_s_name_changes_no_byte) {
  qv_program *a = sample_program("a.qasm"), *b = sample_program("other.qasm");
  qv_sink x = store(a, QV_SERIALIZE_WITHOUT_LOCATIONS),
          y = store(b, QV_SERIALIZE_WITHOUT_LOCATIONS);
  ck_assert_uint_eq(x.size, y.size);
  ck_assert_mem_eq(x.data, y.data, x.size);
  CHECK_OK(try_reading(x.data, x.size));
  qv_program_destroy(a);
  qv_program_destroy(b);
  free(x.data);
  free(y.data);
}
END_TEST

START_TEST(bad_arguments_are_named) {
  qv_program *program = sample_program("a.qasm"), *out;
  size_t needed, size;
  CHECK_OK(qv_program_serialize(program, 0, NULL, 0, &needed));
  uint8_t *bytes = test_allocate(needed, 1);
  bytes[needed - 1] = 0x5a;
  CHECK_FAILS(qv_program_serialize(program, 0, bytes, needed - 1, &size), QV_CODE_INVALID_ARGUMENT,
              "the buffer holds");
  ck_assert(size == needed && bytes[needed - 1] == 0x5a);
  CHECK_FAILS(qv_program_serialize(program, 2, NULL, 0, &size), QV_CODE_INVALID_ARGUMENT, "flags");
  CHECK_FAILS(qv_program_serialize(NULL, 0, NULL, 0, &size), QV_CODE_INVALID_ARGUMENT, "NULL");
  CHECK_FAILS(qv_program_deserialize(NULL, 1, &out), QV_CODE_INVALID_ARGUMENT, "NULL");
  CHECK_FAILS(qv_program_deserialize(NULL, 0, &out), QV_CODE_INVALID_ARGUMENT, "is empty");
  CHECK_FAILS(qv_program_deserialize("qubit q;", 8, &out), QV_CODE_INVALID_ARGUMENT, "no qvmap");
  qv_program_destroy(program);
  free(bytes);
}
END_TEST

START_TEST(every_truncation_and_flipped_bit_is_refused) {
  qv_sink sample = read_sample();
  for (size_t size = 1; size < sample.size; size++)
    CHECK_FAILS(try_reading(sample.data, size), QV_CODE_INVALID_ARGUMENT, "truncated");
  CHECK_FAILS(try_reading(sample.data, sample.size + 1), QV_CODE_INVALID_ARGUMENT, "damaged");
  for (size_t bit = 0; bit < 8 * sample.size; bit++) {
    sample.data[bit / 8] ^= 1 << (bit % 8);
    CHECK_FAILS(try_reading(sample.data, sample.size), QV_CODE_INVALID_ARGUMENT, "damaged");
    sample.data[bit / 8] ^= 1 << (bit % 8);
  }
  free(sample.data);
}
END_TEST

/* A sound frame for two qubits, a bit and a parameter. An extra tag of 0 adds no section. */
static qv_status try_forged(uint32_t version, const char *records, size_t size, uint32_t extra) {
  uint8_t bytes[128];
  qv_sink sink = {.data = bytes, .capacity = sizeof bytes};
  qv_begin_frame(&sink, &(qv_format){qv_program_format.magic, "", version});
  const struct {
    uint32_t tag;
    const char *bytes;
    size_t size;
  } sections[] = {{2, "\2\1\1", 3}, {extra, "new", 3}, {4, records, size}, {extra, "", 0}};
  for (size_t i = 0; i < QV_LENGTH(sections); i++) {
    if (!sections[i].tag) continue;
    size_t start = qv_begin_section(&sink, sections[i].tag);
    qv_put_bytes(&sink, sections[i].bytes, sections[i].size);
    qv_end_section(&sink, start);
  }
  qv_end_frame(&sink, 0);
  return try_reading(bytes, sink.size);
}

#define TRY_RECORDS(records) try_forged(1, records, sizeof(records) - 1, 0)
#define CHECK_DAMAGED(records, words)                                                              \
  CHECK_FAILS(TRY_RECORDS(records), QV_CODE_INVALID_ARGUMENT, words)

START_TEST(what_is_newer_is_refused_unless_it_is_optional) {
  CHECK_OK(try_forged(1, "", 0, 7));
  CHECK_FAILS(try_forged(1, "", 0, 6), QV_CODE_UNSUPPORTED, "tag 6");
  CHECK_FAILS(try_forged(2, "", 0, 0), QV_CODE_UNSUPPORTED, "format version 2");
  CHECK_FAILS(TRY_RECORDS("\x7f"), QV_CODE_UNSUPPORTED, "a record of kind 127");
  CHECK_FAILS(TRY_RECORDS("\4\x7f"), QV_CODE_UNSUPPORTED, "gate 127");
  CHECK_FAILS(TRY_RECORDS("\2\x7f"), QV_CODE_UNSUPPORTED, "operator 127");
}
END_TEST

START_TEST(a_right_checksum_does_not_excuse_wrong_records) {
  CHECK_OK(TRY_RECORDS("\4\1\1\1\0\0\0"));
  CHECK_FAILS(try_forged(0, "", 0, 0), QV_CODE_INVALID_ARGUMENT, "no version 0");
  CHECK_DAMAGED("\4\1\1\2\0\0\0", "there is no qubit 2");
  CHECK_DAMAGED("\4\1\1\1\1\1\0\0\0", "used twice");
  CHECK_DAMAGED("\4\1\1\1\1\0\2\0\0", "neither 0 nor 1");
  CHECK_DAMAGED("\4\1\1\1\0\0", "ends too soon");
  CHECK_DAMAGED("\4\1\x7f", "a list is longer");
  CHECK_DAMAGED("\2\0\0\0", "value 0 is not of this program");
  CHECK_DAMAGED("\1\1", "there is no parameter 1");
  CHECK_DAMAGED("\1\x80\x80\x80\x80\x10", "more than 32 bits");
  CHECK_DAMAGED("\1\x80\x80\x80\x80\x80\x80\x80\x80\x80\2", "more than 64 bits");
  CHECK_DAMAGED("\7\0\2\1\1", "names no file");
  CHECK_DAMAGED("\7\0\1name", "ends too soon");
  CHECK_DAMAGED("\13", "no 'if' to end");
}
END_TEST

void test_register(TCase *tests) {
  tcase_add_test(tests, the_sample_of_version_1_is_read_and_written);
  tcase_add_test(tests, the_checksum_is_crc_32);
  tcase_add_test(tests, random_programs_come_back_whole);
  tcase_add_test(tests, empty_and_unfinished_programs_come_back_whole);
  tcase_add_test(tests, without_locations_a_file_s_name_changes_no_byte);
  tcase_add_test(tests, bad_arguments_are_named);
  tcase_add_test(tests, every_truncation_and_flipped_bit_is_refused);
  tcase_add_test(tests, what_is_newer_is_refused_unless_it_is_optional);
  tcase_add_test(tests, a_right_checksum_does_not_excuse_wrong_records);
}
