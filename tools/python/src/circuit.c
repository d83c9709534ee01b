/* Plays what qvmap.Circuit recorded into the dialect's builder. The record is a list of 32-bit
 * words, so that this needs no GIL: each step is its number, then the words listed below. */
#include "core.h"

#include "base/error.h"

#include <stdlib.h>
#include <string.h>

/* A value is the number of the step that made it, among those that make one, or this bit and an
 * index into the constants. */
#define CONSTANT_BIT (UINT32_C(1) << 31)

#define CIRCUIT_NAME "<circuit>"

/* Pickles hold these numbers, so new steps go at the end. */
typedef enum step {
  INPUT,      /* makes a value, under the next name */
  OPERATION,  /* operator, a, b; makes a value */
  UNUSED_BIT, /* bit; makes a value that nothing may use */
  READ_BIT,   /* bit; makes a value */
  GATE,       /* kind; 3 counts; as many targets, controls (2 * qubit + negated) and values */
  MEASURE,    /* qubit, bit */
  OUTCOME,    /* qubit; makes a value */
  RESET,      /* qubit */
  WRITE_BIT,  /* bit, value */
  BEGIN_IF,   /* value */
  END_IF,
} step;

static const char *const step_names[] = {
    [INPUT] = "input",       [OPERATION] = "operation", [UNUSED_BIT] = "unused_bit",
    [READ_BIT] = "read_bit", [GATE] = "gate",           [MEASURE] = "measure",
    [OUTCOME] = "outcome",   [RESET] = "reset",         [WRITE_BIT] = "write_bit",
    [BEGIN_IF] = "begin_if", [END_IF] = "end_if"};

static const size_t step_words[] = {
    [OPERATION] = 3, [UNUSED_BIT] = 1, [READ_BIT] = 1,  [GATE] = 4,     [MEASURE] = 2,
    [OUTCOME] = 1,   [RESET] = 1,      [WRITE_BIT] = 2, [BEGIN_IF] = 1, [END_IF] = 0};

typedef struct player {
  const uint32_t *words;
  size_t words_left;
  const double *constants;
  size_t constant_count;
  const char *names, *names_end; /* each ended by a NUL */
  uint32_t qubit_count, bit_count;
  qv_diagnostic_sink sink;
  qv_circuit_builder *builder;
  qv_location place; /* its line counts the steps from GATE on */
  QV_ARRAY(MlirValue) values;
  QV_ARRAY(MlirValue) operands;
  QV_ARRAY(qv_control) controls;
} player;

static const uint32_t *take(player *self, size_t count) {
  if (count > self->words_left) return NULL;
  self->words_left -= count;
  self->words += count;
  return self->words - count;
}

static bool find_value(player *self, uint32_t word, MlirValue *out_value) {
  size_t index = word & ~CONSTANT_BIT;
  if (index >= (word & CONSTANT_BIT ? self->constant_count : self->values.count)) return false;
  *out_value = word & CONSTANT_BIT
                   ? qv_circuit_builder_constant(self->builder, self->constants[index])
                   : self->values.data[index];
  return out_value->ptr != NULL;
}

static bool keep_value(player *self, MlirValue value) {
  if (!QV_RESERVE(self->values, 1)) return false;
  self->values.data[self->values.count++] = value;
  return true;
}

static bool play_input(player *self) {
  const char *name = self->names;
  if (name >= self->names_end) return false;
  self->names += strlen(name) + 1;
  return keep_value(self, qv_circuit_builder_declare_input(self->builder, name, QV_INPUT_FLOAT, 0,
                                                           (qv_location){.file = CIRCUIT_NAME}));
}

static bool play_gate(player *self, const uint32_t head[4]) {
  const uint32_t *targets = take(self, head[1]);
  const uint32_t *controls = take(self, head[2]);
  const uint32_t *operands = take(self, head[3]);
  if (head[0] >= QV_GATE_KIND_COUNT || !targets || !controls || !operands ||
      !QV_RESERVE(self->controls, head[2]) || !QV_RESERVE(self->operands, head[3]))
    return false;
  for (size_t i = 0; i < head[2]; i++)
    self->controls.data[i] = (qv_control){controls[i] / 2, controls[i] % 2};
  for (size_t i = 0; i < head[3]; i++)
    if (!find_value(self, operands[i], &self->operands.data[i])) return false;
  qv_circuit_builder_gate(self->builder,
                          &(qv_circuit_gate){(qv_gate_kind)head[0], targets, head[1],
                                             self->controls.data, head[2], self->operands.data,
                                             head[3], self->place});
  return true;
}

static bool play_step(player *self, uint32_t number) {
  const uint32_t *words = number <= END_IF ? take(self, step_words[number]) : NULL;
  if (!words) return false;
  qv_circuit_builder *builder = self->builder;
  self->place.line += number >= GATE && number != END_IF;
  MlirValue a, b;
  switch ((step)number) {
  case INPUT:
    return play_input(self);
  case OPERATION:
    return words[0] < QV_OPERATOR_COUNT && find_value(self, words[1], &a) &&
           find_value(self, words[2], &b) &&
           keep_value(self, qv_circuit_builder_operation(builder, (qv_operator)words[0], a, b,
                                                         self->place));
  case UNUSED_BIT:
    return keep_value(self, (MlirValue){0});
  case READ_BIT:
    return keep_value(self, qv_circuit_builder_read_bit(builder, words[0], self->place));
  case GATE:
    return play_gate(self, words);
  case MEASURE:
    qv_circuit_builder_measure(builder, words[0], words[1], self->place);
    return true;
  case OUTCOME:
    return keep_value(self, qv_circuit_builder_outcome(builder, words[0], self->place));
  case RESET:
    qv_circuit_builder_reset(builder, words[0], self->place);
    return true;
  case WRITE_BIT:
    if (!find_value(self, words[1], &a)) return false;
    qv_circuit_builder_write_bit(builder, words[0], a, self->place);
    return true;
  case BEGIN_IF:
    if (!find_value(self, words[0], &a)) return false;
    qv_circuit_builder_begin_if(builder, a, self->place);
    return true;
  case END_IF:
    qv_circuit_builder_end_if(builder, self->place);
    return true;
  }
  return false;
}

static bool play(void *user, qv_circuit_builder *builder) {
  player *self = user;
  self->builder = builder;
  if (self->qubit_count)
    qv_circuit_builder_declare_qubits(builder, "q", self->qubit_count, true, self->place);
  if (self->bit_count)
    qv_circuit_builder_declare_bits(builder, "c", self->bit_count, true, self->place);
  bool ok = true;
  for (const uint32_t *number; ok && (number = take(self, 1));) ok = play_step(self, *number);
  if (!ok)
    self->sink.report(self->sink.user,
                      &(qv_diagnostic){.location = self->place,
                                       .message = "out of memory, or the record is damaged"});
  free(self->values.data);
  free(self->operands.data);
  free(self->controls.data);
  return ok;
}

PyObject *qv_py_compile_circuit(PyObject *module, PyObject *arguments) {
  (void)module;
  qv_py_messages messages = {0};
  player self = {.sink = qv_py_messages_sink(&messages), .place.file = CIRCUIT_NAME};
  PyObject *words, *constants, *names;
  int is_f32, uses_cache;
  qv_cache cache;
  if (!PyArg_ParseTuple(arguments, "IISSSpp", &self.qubit_count, &self.bit_count, &words,
                        &constants, &names, &is_f32, &uses_cache) ||
      !qv_py_cache_find(uses_cache, &cache))
    return NULL;
  qv_compile_options options = {.cache = &cache,
                                .precision = is_f32 ? QV_PRECISION_F32 : QV_PRECISION_F64};
  self.words = (const void *)PyBytes_AsString(words);
  self.words_left = (size_t)PyBytes_Size(words) / sizeof *self.words;
  self.constants = (const void *)PyBytes_AsString(constants);
  self.constant_count = (size_t)PyBytes_Size(constants) / sizeof *self.constants;
  self.names = PyBytes_AsString(names);
  self.names_end = self.names + PyBytes_Size(names);
  uint32_t widths[] = {self.qubit_count, self.bit_count};
  MlirStringRef parts[] = {{(const char *)widths, sizeof widths},
                           {(const char *)self.words, (size_t)PyBytes_Size(words)},
                           {(const char *)self.constants, (size_t)PyBytes_Size(constants)},
                           {self.names, (size_t)PyBytes_Size(names)}};
  PyThreadState *thread = PyEval_SaveThread();
  qv_compiled *compiled = qv_driver_compile_built_with(
      CIRCUIT_NAME, play, &self, (qv_record){parts, QV_LENGTH(parts)}, &options, self.sink);
  PyEval_RestoreThread(thread);
  return qv_py_program_create(compiled, &messages);
}

static PyObject *describe_step(size_t index) { return PyUnicode_FromString(step_names[index]); }

static PyObject *describe_operator(size_t index) {
  static const char *const names[QV_OPERATOR_COUNT] = {
      [QV_OPERATOR_ADD] = "add",     [QV_OPERATOR_SUB] = "sub",
      [QV_OPERATOR_MUL] = "mul",     [QV_OPERATOR_DIV] = "div",
      [QV_OPERATOR_POW] = "pow",     [QV_OPERATOR_FMOD] = "fmod",
      [QV_OPERATOR_ATAN2] = "atan2", [QV_OPERATOR_COPYSIGN] = "copysign",
      [QV_OPERATOR_MIN] = "min",     [QV_OPERATOR_MAX] = "max",
      [QV_OPERATOR_NEG] = "neg",     [QV_OPERATOR_ABS] = "abs",
      [QV_OPERATOR_SIGN] = "sign",   [QV_OPERATOR_FLOOR] = "floor",
      [QV_OPERATOR_CEIL] = "ceil",   [QV_OPERATOR_TRUNC] = "trunc",
      [QV_OPERATOR_SQRT] = "sqrt",   [QV_OPERATOR_EXP] = "exp",
      [QV_OPERATOR_LOG] = "log",     [QV_OPERATOR_SIN] = "sin",
      [QV_OPERATOR_COS] = "cos",     [QV_OPERATOR_TAN] = "tan",
      [QV_OPERATOR_ASIN] = "asin",   [QV_OPERATOR_ACOS] = "acos",
      [QV_OPERATOR_ATAN] = "atan",   [QV_OPERATOR_LESS] = "less",
      [QV_OPERATOR_EQUAL] = "equal", [QV_OPERATOR_KEEP] = "keep"};
  return PyUnicode_FromString(names[index] ? names[index] : "");
}

static PyObject *describe_gate(size_t index) {
  const qv_gate_info *info = qv_gate_describe((qv_gate_kind)index);
  return Py_BuildValue("sIIi", info->name, info->target_count, info->operand_count,
                       (int)info->inverse);
}

static bool add_table(PyObject *module, const char *name, size_t count,
                      PyObject *(*describe)(size_t index)) {
  PyObject *table = PyTuple_New((Py_ssize_t)count);
  for (size_t i = 0; table && i < count; i++) {
    PyObject *row = describe(i);
    if (!row || PyTuple_SetItem(table, (Py_ssize_t)i, row) < 0) Py_CLEAR(table);
  }
  bool ok = PyModule_AddObjectRef(module, name, table) == 0;
  Py_XDECREF(table);
  return ok;
}

bool qv_py_add_circuit_tables(PyObject *module) {
  return add_table(module, "STEPS", QV_LENGTH(step_names), describe_step) &&
         add_table(module, "OPERATORS", QV_OPERATOR_COUNT, describe_operator) &&
         add_table(module, "GATES", QV_GATE_KIND_COUNT, describe_gate) &&
         PyModule_AddIntMacro(module, QV_MATRIX_MAX_TARGETS) == 0;
}
