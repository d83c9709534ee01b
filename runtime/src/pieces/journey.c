/* Planning a journey from end to end. The planner's first steps check the request and prune the
 * circuit, and all of it then plans each leg. */
#include "base/error.h"
#include "pieces/guide.h"

static qv_status outline(qv_guide *self) {
  qv_planner *planner = &self->planner;
  QV_TRY(qv_plan_results(planner, self->order->context->options.memory_limit));
  qv_plan_values(planner);
  qv_plan_lower(planner);
  size_t qubits = qv_plan_prune(planner);
  if (qubits > QV_MAX_DIMENSIONS)
    return qv_status_create(QV_CODE_OUT_OF_MEMORY,
                            "a state has at most %d qubits, compressed or split among ranks too",
                            QV_MAX_DIMENSIONS);
  planner->plan->live_qubits = (int)qubits;
  self->journey->qubits = QV_MAX((int)qubits, 1);
  return qv_plan_paulis(planner);
}

/* The caller holds a row of results beside the state. */
static qv_status cut(qv_guide *self, int widest_gate) {
  qv_journey_order order = *self->order;
  size_t columns = order.for_shots ? 0 : self->planner.plan->columns;
  double row_bytes = (double)columns * (double)qv_amplitude_bytes(self->journey) / 2;
  if (row_bytes > order.room)
    return qv_status_create(QV_CODE_OUT_OF_MEMORY,
                            "one row of %zu results takes %s, and the memory limit is %s", columns,
                            qv_size_format(row_bytes).text, qv_size_format(order.room).text);
  order.room -= row_bytes;
  return qv_journey_cut(self->journey, &order, widest_gate);
}

static void add_harvests(qv_guide *self) {
  qv_planner *planner = &self->planner;
  for (size_t i = 0; i < planner->wanted_count; i++) {
    const qv_requested *wanted = &planner->wanted[i];
    if (qv_is_observable(wanted->kind)) continue;
    qv_harvest harvest = {.result = i, .of_amplitudes = wanted->kind == QV_RESULT_STATE};
    qv_find_seed_columns(planner, wanted, &harvest.columns);
    QV_PUSH(&planner->plan->arena, qv_guide_last_leg(self)->harvests, harvest);
  }
}

/* A shot chooses a piece of the lowest qubits, and then an amplitude of it, as it descends a tree
 * of all amplitudes. So the pieces' probabilities must be known a leg earlier. */
static void add_draws(qv_guide *self) {
  qv_journey *journey = self->journey;
  int low = journey->piece_bits;
  qv_find_seed_columns(&self->planner, self->planner.lead, &journey->outcomes);
  qv_harvest pieces = {.columns.measured = QV_BIT(journey->qubits) - QV_BIT(low)};
  for (int i = low; i < journey->qubits; i++) pieces.columns.bit_columns[i] = QV_BIT(i - low);
  journey->outline.results[0].columns = QV_BIT(journey->qubits - low);
  QV_PUSH(&journey->outline.arena, qv_guide_last_leg(self)->harvests, pieces);
  qv_guide_add_leg(self, QV_BIT(low) - 1)->draws = true;
}

static void keep_outline(qv_guide *self) {
  qv_planner *planner = &self->planner;
  qv_plan *plan = planner->plan;
  const qv_preparation *preparation = &planner->program->preparation;
  plan->values = QV_KEEP(&plan->arena, planner->values);
  plan->value_count = planner->values.count;
  self->journey->words.data = QV_KEEP(&plan->arena, planner->words);
  self->journey->words.count = planner->words.count;
  if (!qv_is_prepared(planner)) return;
  const qv_source source = {.first_column = preparation->first_column,
                            .columns = (size_t)2 << preparation->qubit_count,
                            .location = qv_plan_keep_location(planner, preparation->location)};
  plan->source = qv_arena_copy(&plan->arena, &source, 1, sizeof source);
}

static void drop_program(qv_guide *self) {
  qv_program_destroy(self->program);
  qv_request_destroy(self->request);
  self->program = NULL;
  self->request = NULL;
}

static qv_status plan_leg(qv_guide *self, qv_leg *leg) {
  qv_context *context = self->order->context;
  drop_program(self);
  QV_TRY(qv_guide_write(self, leg));
  return qv_binding_create(&(qv_binding_order){.context = context,
                                               .backend = context->backend,
                                               .device = context->device,
                                               .program = self->program,
                                               .request = self->request,
                                               .geometry = self->order->geometry,
                                               .memory_limit = context->options.memory_limit},
                           &leg->binding);
}

static qv_status run_steps(qv_guide *self) {
  QV_TRY(outline(self));
  QV_TRY(cut(self, qv_guide_ops(self)));
  /* A plan loads f64, and the codec gives back the precision that it took. */
  self->journey->packs_on_gpu = self->order->is_on_gpus && self->journey->compression > 0 &&
                                self->journey->precision == QV_PRECISION_F64;
  qv_guide_legs(self);
  (self->order->draws ? add_draws : add_harvests)(self);
  QV_TRY(qv_guide_words(self));
  qv_guide_layout(self);
  keep_outline(self);
  for (size_t i = 0; i < self->journey->legs.count; i++)
    QV_TRY(plan_leg(self, &self->journey->legs.data[i]));
  return QV_OK;
}

/* Apart from its caller, so that no local that the jump could clobber is read after it. */
static __attribute__((noinline)) qv_status guard_steps(qv_guide *self, jmp_buf *out_of_memory) {
  if (setjmp(*out_of_memory)) return qv_status_out_of_memory();
  return run_steps(self);
}

qv_status qv_journey_create(const qv_journey_order *order, qv_journey *out_journey) {
  jmp_buf out_of_memory;
  qv_arena scratch = {.out_of_memory = &out_of_memory};
  *out_journey = (qv_journey){.outline = {.arena = scratch, .phase = {.real = 1}},
                              .precision = order->request->precision};
  qv_guide self = {.planner = {.scratch = &scratch,
                               .plan = &out_journey->outline,
                               .program = order->program,
                               .request = order->request},
                   .journey = out_journey,
                   .order = order};
  qv_status status = guard_steps(&self, &out_of_memory);
  drop_program(&self);
  qv_arena_release(&scratch);
  out_journey->outline.arena.out_of_memory = NULL;
  return status;
}

void qv_journey_destroy(qv_journey *journey) {
  for (size_t i = 0; i < journey->legs.count; i++)
    qv_binding_destroy(&journey->legs.data[i].binding);
  qv_arena_release(&journey->outline.arena);
}
