/* A kernel's function: a loop that loads a set of registers, runs the ops, and stores it. */
#include "kernels/emitter.h"

#include "mlir-c/Dialect/LLVM.h"

enum { SET_OF_PAIR = 1 << QV_BACKWARD_SET_BITS };
enum { FRAME, WORDS, STEPS, CURSOR, SETS, ARGUMENT_COUNT };
enum { PSI, LAMBDA };

typedef struct sweep {
  qv_emitter emitter;
  MlirValue arguments[ARGUMENT_COUNT], states[2];
  MlirValue places[QV_MAX_REGISTERS];
  /* Of the states that the ops now work on. AVX2 has registers for only one at a time. */
  qv_complex sets[2][QV_MAX_REGISTERS];
  bool holds[2];
  qv_complex saved[QV_MAX_MEETINGS][SET_OF_PAIR];
} sweep;

static MlirValue load_field(qv_emitter *e, MlirType type, MlirValue pointer, size_t offset) {
  return qv_kernel_load(e, type, qv_kernel_field(e, pointer, offset));
}

static MlirValue to_index(qv_emitter *e, MlirValue word) {
  return qv_emit_to_index(e->builder, word).value;
}

/* The place in `steps` of the step that leads to `number`. */
static MlirValue step_to(qv_emitter *e, MlirValue steps, size_t step_bytes, MlirValue number) {
  MlirValue bit = qv_emit(e->builder, "math.cttz", e->word, 1, &number);
  return qv_kernel_offset(e, steps, qv_kernel_with(e, "arith.muli", bit, step_bytes));
}

static void prefetch(qv_emitter *e, MlirValue pointer) {
  MlirType i32 = mlirIntegerTypeGet(e->context, 32);
  MlirNamedAttribute attributes[] = {qv_named("rw", mlirIntegerAttrGet(i32, 0)),
                                     qv_named("hint", mlirIntegerAttrGet(i32, 2)),
                                     qv_named("cache", mlirIntegerAttrGet(i32, 1))};
  qv_build(e->builder.cursor, (qv_op_parts){.name = "llvm.intr.prefetch",
                                            .location = e->builder.location,
                                            .operands = &pointer,
                                            .operand_count = 1,
                                            .attributes = attributes,
                                            .attribute_count = QV_LENGTH(attributes)});
}

static MlirValue fetcher_field(sweep *self, size_t offset) {
  return qv_kernel_field(&self->emitter, self->arguments[FRAME],
                         offsetof(qv_sweep_frame, fetcher) + offset);
}

#define FETCHER(field) fetcher_field(self, offsetof(qv_fetcher, field))

/* As the first tier's fetch_some. The fetcher stays in memory, as the loop needs the registers. */
static void fetch_some(sweep *self) {
  qv_emitter *e = &self->emitter;
  MlirValue due = qv_kernel_load(e, e->word, FETCHER(due));
  due = qv_kernel_binary(e, "arith.addi", due, qv_kernel_load(e, e->word, FETCHER(rate)));
  qv_kernel_store(e, qv_kernel_with(e, "arith.andi", due, 255), FETCHER(due));
  MlirValue runs = to_index(e, qv_kernel_with(e, "arith.shrui", due, 8));
  qv_builder outer = e->builder;
  qv_open_for(&e->builder, (qv_index){.value = runs}, 0, NULL);
  MlirValue next = qv_kernel_load(e, e->word, FETCHER(next));
  MlirValue count = qv_kernel_load(e, e->word, FETCHER(count));
  qv_open_if(
      &e->builder,
      qv_emit_compare(e->builder, QV_ULE, (qv_index){.value = next}, (qv_index){.value = count}), 0,
      NULL);
  MlirValue address = qv_kernel_load(e, e->word, FETCHER(address));
  for (int state = PSI; state <= (e->sketch->is_backward ? LAMBDA : PSI); state++) {
    MlirValue base =
        state == PSI ? qv_kernel_load(e, e->pointer, FETCHER(base)) : self->states[LAMBDA];
    MlirValue run = qv_kernel_offset(e, base, address);
    for (int line = 0; line < QV_FETCHED_BYTES; line += QV_LINE_BYTES)
      prefetch(e, qv_kernel_field(e, run, (size_t)line));
  }
  MlirValue steps = qv_kernel_load(e, e->pointer, FETCHER(steps));
  MlirValue step = qv_kernel_load(e, e->word, step_to(e, steps, sizeof(uint64_t), next));
  qv_kernel_store(e, qv_kernel_binary(e, "arith.xori", address, step), FETCHER(address));
  qv_kernel_store(e, qv_kernel_with(e, "arith.addi", next, 1), FETCHER(next));
  qv_close(&e->builder, outer, 0, NULL);
}

static void load_sets(sweep *self) {
  qv_emitter *e = &self->emitter;
  for (int k = 0; k < e->set_size; k++) {
    for (int state = PSI; state <= LAMBDA; state++) {
      if (!self->holds[state]) continue;
      qv_complex *v = &self->sets[state][k];
      if (e->sketch->creates) {
        v->re = qv_kernel_splat(e, 1);
        v->im = qv_kernel_splat(e, 0);
        continue;
      }
      MlirValue place = qv_kernel_offset(e, self->states[state], self->places[k]);
      v->re = qv_kernel_load(e, e->vector, place);
      v->im = load_field(e, e->vector, place, (size_t)e->target.vector_bytes);
    }
  }
}

static void store_sets(sweep *self) {
  qv_emitter *e = &self->emitter;
  for (int k = 0; k < e->set_size; k++) {
    for (int state = PSI; state <= LAMBDA; state++) {
      if (!self->holds[state]) continue;
      MlirValue place = qv_kernel_offset(e, self->states[state], self->places[k]);
      qv_kernel_store(e, self->sets[state][k].re, place);
      qv_kernel_store(e, self->sets[state][k].im,
                      qv_kernel_field(e, place, (size_t)e->target.vector_bytes));
    }
  }
}

/* Copies the registers to a list, or back, and returns their count. */
static size_t move_registers(sweep *self, MlirValue *list, bool back) {
  size_t bytes = (size_t)self->emitter.set_size * sizeof(qv_complex), count = 0;
  for (int state = PSI; state <= LAMBDA; state++) {
    if (!self->holds[state]) continue;
    void *set = self->sets[state];
    memcpy(back ? set : list + count, back ? list + count : set, bytes);
    count += bytes / sizeof *list;
  }
  return count;
}

static void run_op(sweep *self, qv_operands *operands) {
  qv_emitter *e = &self->emitter;
  const qv_sketch_op *op = operands->op;
  bool is_tap = qv_is_tap(op->kind);
  MlirValue carried[2 * QV_MAX_REGISTERS];
  size_t count = is_tap ? 0 : move_registers(self, carried, false);
  qv_builder outer = e->builder;
  if (op->is_tested) qv_open_if(&e->builder, qv_operands_test(e, operands), count, carried);
  if (is_tap)
    qv_kernel_tap(e, operands, self->holds[PSI] ? self->sets[PSI] : self->saved[op->meeting],
                  self->sets[LAMBDA]);
  for (int state = PSI; !is_tap && state <= LAMBDA; state++)
    if (self->holds[state]) qv_kernel_gate(e, operands, self->sets[state]);
  if (!is_tap) move_registers(self, carried, false);
  qv_close(&e->builder, outer, count, carried);
  if (!is_tap) move_registers(self, carried, true);
}

static void run_set(sweep *self, MlirValue address) {
  qv_emitter *e = &self->emitter;
  const qv_sketch *sketch = e->sketch;
  self->places[0] = address;
  size_t word = 0;
  for (int k = 1; k < e->set_size; k++)
    self->places[k] = qv_kernel_binary(e, "arith.xori", address, qv_kernel_word(e, word++));
  self->holds[PSI] = true;
  self->holds[LAMBDA] = sketch->is_backward && e->target.vector_bytes == 64;
  load_sets(self);
  for (const qv_sketch_op *op = sketch->ops; op < sketch->ops + sketch->op_count; op++) {
    if (op->kind == QV_OP_SAVE) {
      memcpy(self->saved[op->meeting], self->sets[PSI], sizeof *self->saved);
    } else if (op->kind == QV_OP_SWITCH) {
      store_sets(self);
      self->holds[PSI] = false;
      self->holds[LAMBDA] = true;
      load_sets(self);
    } else {
      run_op(self, &(qv_operands){.op = op, .first_word = word});
    }
    word += qv_sketch_op_words(op);
  }
  store_sets(self);
}

static void run_sets(sweep *self) {
  qv_emitter *e = &self->emitter;
  const MlirValue *given = self->arguments;
  const size_t fields[] = {0, sizeof(uint64_t)};
  MlirValue cursor[QV_LENGTH(fields)];
  for (size_t i = 0; i < QV_LENGTH(fields); i++)
    cursor[i] = load_field(e, e->word, given[CURSOR], fields[i]);
  MlirValue count = to_index(e, given[SETS]);
  qv_builder outer = e->builder;
  MlirValue counter =
      qv_open_for(&e->builder, (qv_index){.value = count}, QV_LENGTH(cursor), cursor);
  e->selector = cursor[1];
  if (e->sketch->fetches) fetch_some(self);
  run_set(self, cursor[0]);
  MlirValue number = qv_kernel_with(
      e, "arith.addi", qv_emit(e->builder, "arith.index_cast", e->word, 1, &counter), 1);
  MlirValue step = step_to(e, given[STEPS], QV_LENGTH(fields) * sizeof(uint64_t), number);
  for (size_t i = 0; i < QV_LENGTH(fields); i++)
    cursor[i] =
        qv_kernel_binary(e, "arith.xori", cursor[i], load_field(e, e->word, step, fields[i]));
  qv_close(&e->builder, outer, QV_LENGTH(cursor), cursor);
}

static void begin_function(sweep *self, MlirModule module, const char *name) {
  qv_emitter *e = &self->emitter;
  MlirType types[ARGUMENT_COUNT];
  MlirBlock body = mlirBlockCreate(0, NULL, NULL);
  for (size_t i = 0; i < ARGUMENT_COUNT; i++) {
    types[i] = i < SETS ? e->pointer : e->word;
    self->arguments[i] = mlirBlockAddArgument(body, types[i], e->builder.location);
  }
  MlirRegion region = mlirRegionCreate();
  mlirRegionAppendOwnedBlock(region, body);
  MlirType type = mlirFunctionTypeGet(e->context, ARGUMENT_COUNT, types, 0, NULL);
  MlirNamedAttribute attributes[] = {qv_named("sym_name", qv_string_attribute(e->context, name)),
                                     qv_named("function_type", mlirTypeAttrGet(type))};
  MlirOperationState state = mlirOperationStateGet(qv_ref("func.func"), e->builder.location);
  mlirOperationStateAddAttributes(&state, QV_LENGTH(attributes), attributes);
  mlirOperationStateAddOwnedRegions(&state, 1, &region);
  mlirBlockAppendOwnedOperation(mlirModuleGetBody(module), mlirOperationCreate(&state));
  e->builder.cursor.block = body;
}

void qv_kernel_add(MlirModule module, qv_sketch_target target, const qv_sketch *sketch,
                   const char *name) {
  MlirContext context = mlirModuleGetContext(module);
  MlirType real = target.real_bytes == 8 ? mlirF64TypeGet(context) : mlirF32TypeGet(context);
  int64_t lanes = target.vector_bytes / target.real_bytes;
  sweep self = {.emitter = {.builder.location = mlirLocationUnknownGet(context),
                            .context = context,
                            .pointer = mlirLLVMPointerTypeGet(context, 0),
                            .word = mlirIntegerTypeGet(context, 64),
                            .vector = mlirVectorTypeGet(1, &lanes, real),
                            .target = target,
                            .sketch = sketch,
                            .set_size = qv_sketch_set_size(target, sketch->is_backward)}};
  qv_emitter *e = &self.emitter;
  begin_function(&self, module, name);
  MlirValue frame = self.arguments[FRAME];
  e->words = self.arguments[WORDS];
  e->slots = load_field(e, e->pointer, frame, offsetof(qv_sweep_frame, slots));
  self.states[PSI] = load_field(e, e->pointer, frame, offsetof(qv_sweep_frame, state));
  if (sketch->is_backward) {
    self.states[LAMBDA] = load_field(e, e->pointer, frame, offsetof(qv_sweep_frame, lambda));
    e->bins = load_field(e, e->pointer, frame, offsetof(qv_sweep_frame, bins));
  }
  run_sets(&self);
  qv_build(e->builder.cursor,
           (qv_op_parts){.name = "func.return", .location = e->builder.location});
}
