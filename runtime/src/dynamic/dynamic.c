#include "dynamic/dynamic.h"

#include "base/error.h"
#include "dynamic/defer.h"

#include <stdlib.h>

typedef struct builder {
  qv_executable *executable;
  qv_dynamic *dynamic;
  qv_arena scratch;
  qv_script script;
  qv_writer writer;
  const qv_program *program;
  const qv_request *request;
  const qv_geometry *geometry;
  qv_dynamic_way way;
} builder;

static bool takes(const qv_program *program, const qv_request *request) {
  (void)request;
  return program->is_dynamic;
}

static qv_status create_deferred(builder *self) {
  return qv_executable_create_with(self->executable->context, self->writer.program,
                                   self->writer.request, self->geometry, &self->dynamic->deferred);
}

static qv_status make_deferred(builder *self) {
  QV_TRY(qv_defer(&self->writer));
  return create_deferred(self);
}

/* QV_DEVICE_AUTO starts a GPU for a state that the host cannot hold, which is too much for a try.
 */
static qv_status try_on_host(const builder *self) {
  enum { SURELY_FITS = 14 };
  qv_context *context = self->executable->context;
  if (!qv_context_chooses(context) || self->script.wire_count <= SURELY_FITS) return QV_OK;
  qv_binding binding;
  QV_TRY(qv_binding_create(&(qv_binding_order){.context = context,
                                               .backend = context->backend,
                                               .device = context->device,
                                               .program = self->writer.program,
                                               .request = self->writer.request,
                                               .geometry = self->geometry,
                                               .memory_limit = self->executable->memory_limit},
                           &binding));
  qv_context_begin_turn(context);
  qv_binding_destroy(&binding);
  return qv_context_end_turn(context, QV_OK);
}

static qv_status try_deferred(builder *self) {
  QV_TRY(qv_defer(&self->writer));
  QV_TRY(try_on_host(self));
  return create_deferred(self);
}

static qv_status refuse_derivatives(const builder *self, qv_status cause) {
  qv_code code = qv_status_code(cause);
  size_t count = self->script.closings.count;
  if (count == 0 || (code != QV_CODE_UNSUPPORTED && code != QV_CODE_OUT_OF_MEMORY)) return cause;
  qv_status status =
      qv_status_create(code,
                       "derivatives keep a qubit for each of the circuit's %zu early measurements "
                       "and resets, and %s; take differences of its values instead",
                       count, qv_status_message(cause));
  qv_location location = qv_status_location(cause);
  status = qv_status_locate(
      status, location.file ? location : self->script.closings.data[count - 1].location, -1);
  qv_status_destroy(cause);
  return status;
}

/* Leaves no deferred executable if branching should do the work. */
static qv_status choose_way(builder *self) {
  qv_dynamic *dynamic = self->dynamic;
  if (qv_request_has_derivatives(self->request))
    return refuse_derivatives(self, make_deferred(self));
  if (self->way == QV_WAY_DEFERRED || self->request->approach.method == QV_METHOD_TENSOR)
    return make_deferred(self);
  qv_tree_cut(&dynamic->tree, &self->script);
  if (self->way == QV_WAY_BRANCHED) return QV_OK;
  qv_status_destroy(try_deferred(self));
  if (dynamic->deferred && !qv_deferring_is_cheaper(&dynamic->tree, dynamic->deferred)) {
    qv_executable_destroy(dynamic->deferred);
    dynamic->deferred = NULL;
  }
  return QV_OK;
}

static qv_status adopt_deferred(builder *self) {
  const qv_executable *deferred = self->dynamic->deferred;
  qv_tree_destroy(&self->dynamic->tree);
  self->executable->parameter_count = deferred->parameter_count;
  for (size_t i = 0; i < deferred->results.count; i++)
    QV_TRY(qv_executable_add_result(self->executable, deferred->results.data[i].kind,
                                    deferred->results.data[i].columns, self->request->precision));
  return QV_OK;
}

static qv_status make_tree(builder *self) {
  qv_executable *executable = self->executable;
  qv_dynamic *dynamic = self->dynamic;
  executable->parameter_count = self->program->parameter_count;
  double row_bytes = 0;
  for (size_t i = 0; i < self->script.goals.count; i++) {
    const qv_goal *goal = &self->script.goals.data[i];
    QV_TRY(
        qv_executable_add_result(executable, goal->kind, goal->columns, self->request->precision));
    row_bytes += (double)goal->columns * (double)executable->results.data[i].element_size;
  }
  if (row_bytes > (double)executable->memory_limit)
    return qv_status_create(
        QV_CODE_OUT_OF_MEMORY, "one row of results takes %s, and the memory limit is %s",
        qv_size_format(row_bytes).text, qv_size_format((double)executable->memory_limit).text);
  if (self->script.goals.data[0].kind == QV_RESULT_PROBS)
    dynamic->result_bits = self->script.goals.data[0].tap_count;
  QV_TRY(qv_tree_build(
      &(qv_tree_order){&dynamic->tree, &self->writer, executable->context, self->geometry}));
  QV_TRY(qv_walker_start(&dynamic->walker, executable->memory_limit));
  return qv_team_start(&dynamic->team, &dynamic->walker, executable->memory_limit);
}

static qv_status build(builder *self) {
  QV_REQUIRE(self->program->open_ifs == 0, "%zu 'if' of the program has not ended",
             self->program->open_ifs);
  if (self->request->picks_amplitudes)
    return qv_status_create(
        QV_CODE_UNSUPPORTED,
        "a circuit with resets, conditions or measurements before its end gives "
        "no single amplitudes; ask for probabilities");
  qv_script_read(&self->script, &self->scratch, self->program, self->request);
  QV_TRY(qv_script_add_goals(&self->script, self->executable->memory_limit));
  QV_TRY(choose_way(self));
  return self->dynamic->deferred ? adopt_deferred(self) : make_tree(self);
}

/* Apart from its caller, so that no local that the jump could clobber is read after it. */
static __attribute__((noinline)) qv_status guard_build(builder *self, jmp_buf *out_of_memory) {
  if (setjmp(*out_of_memory)) return qv_status_out_of_memory();
  return build(self);
}

qv_status qv_dynamic_create(qv_executable *executable, const qv_program *program,
                            const qv_request *request, const qv_geometry *geometry,
                            qv_dynamic_way way, qv_walk_tuning tuning) {
  qv_dynamic *dynamic = executable->state = malloc(sizeof *dynamic);
  if (!dynamic) return qv_status_out_of_memory();
  jmp_buf out_of_memory;
  *dynamic = (qv_dynamic){.tree.arena.out_of_memory = &out_of_memory,
                          .walker = {.context = executable->context,
                                     .tree = &dynamic->tree,
                                     .shots = request->shots,
                                     .precision = request->precision,
                                     .tuning = tuning}};
  builder self = {.executable = executable,
                  .dynamic = dynamic,
                  .scratch.out_of_memory = &out_of_memory,
                  .writer.script = &self.script,
                  .program = program,
                  .request = request,
                  .geometry = geometry,
                  .way = way};
  qv_status status = guard_build(&self, &out_of_memory);
  dynamic->tree.arena.out_of_memory = NULL;
  qv_writer_clear(&self.writer);
  qv_arena_release(&self.scratch);
  return status;
}

static qv_status create(qv_executable *executable, const qv_program *program,
                        const qv_request *request, const qv_geometry *geometry) {
  return qv_dynamic_create(executable, program, request, geometry, QV_WAY_CHEAPER,
                           (qv_walk_tuning){0});
}

static void destroy(qv_executable *executable) {
  qv_dynamic *dynamic = executable->state;
  if (!dynamic) return;
  qv_executable_destroy(dynamic->deferred);
  qv_team_destroy(&dynamic->team);
  qv_walker_destroy(&dynamic->walker);
  qv_tree_destroy(&dynamic->tree);
  free(dynamic);
}

/* Of one branch's way through all segments. */
static qv_executable_info describe(const qv_executable *executable) {
  const qv_dynamic *dynamic = executable->state;
  if (dynamic->deferred) return qv_executable_describe(dynamic->deferred);
  const qv_tree *tree = &dynamic->tree;
  qv_executable_info info = qv_executable_describe(tree->executables.data[0]);
  double operations = ldexp(info.operations_per_amplitude, (int)info.simulated_qubits);
  for (size_t level = 1; level < tree->segments.count; level++) {
    qv_executable_info own = qv_executable_describe(qv_executable_at(tree, level));
    operations += ldexp(own.operations_per_amplitude, (int)own.simulated_qubits);
    info.passes += own.passes;
    info.simulated_qubits = QV_MAX(info.simulated_qubits, own.simulated_qubits);
    info.state_bytes = QV_MAX(info.state_bytes, own.state_bytes);
    info.min_gpu_bytes = QV_MAX(info.min_gpu_bytes, own.min_gpu_bytes);
  }
  info.operations_per_amplitude = ldexp(operations, -(int)info.simulated_qubits);
  info.row_seconds = 0; /* only a run shows how many branches there are */
  info.plan_digest = 2; /* with more memory it might have been deferred */
  info.result_bits = dynamic->result_bits;
  info.element_size = qv_element_size(QV_RESULT_PROBS, dynamic->walker.precision);
  qv_team_describe(&dynamic->team, &info);
  return info;
}

static qv_status limit_memory(qv_executable *executable, uint64_t bytes) {
  qv_dynamic *dynamic = executable->state;
  return dynamic->deferred ? qv_executable_limit_memory(dynamic->deferred, bytes)
                           : qv_team_limit_memory(&dynamic->team, bytes);
}

/* A tree's executables choose their device for each batch. */
static void expect_rows(qv_executable *executable, uint64_t rows, bool at_least) {
  qv_executable *deferred = ((qv_dynamic *)executable->state)->deferred;
  if (deferred) deferred->method->expect_rows(deferred, rows, at_least);
}

static qv_status run_rows(qv_executable *executable, const qv_run *run) {
  qv_dynamic *dynamic = executable->state;
  return dynamic->deferred ? dynamic->deferred->method->run(dynamic->deferred, run)
                           : qv_team_run(&dynamic->team, run);
}

const qv_method qv_dynamic_method = {takes,        create,      destroy, describe,
                                     limit_memory, expect_rows, run_rows};
