/* Reads what image_write.c writes. */
#include "base/error.h"
#include "embed/image_format.h"
#include "format/request_records.h"
#include "qvmap/program_format.h"

#include <assert.h>
#include <stdlib.h>

static_assert(QV_CONTRACT_VERSION == 1 && QV_SITE_TAPE_RUN == 19 && QV_STEP_PERFORM == 9,
              "object files hold these numbers, so a change needs a new QV_CONTRACT_VERSION");

typedef struct taken_image {
  qv_image image; /* first, so that it leads to the rest */
  qv_arena arena;
} taken_image;

typedef struct reader {
  qv_byte_source *source;
  qv_arena *arena;
} reader;

static qv_status read_circuit(reader self, qv_image_circuit *circuit) {
  size_t size = qv_take_count(self.source);
  QV_TRY(qv_program_deserialize(qv_take_bytes(self.source, size), size, &circuit->program));
  circuit->has_shots = qv_take_flag(self.source);
  if (!qv_take_flag(self.source)) return QV_OK;
  QV_TRY(qv_request_create(&circuit->request));
  return qv_take_results(self.source, self.arena, circuit->request);
}

static qv_site_array take_site_array(qv_byte_source *source) {
  qv_dtype dtype = qv_take_kind(source, QV_DTYPE_COUNT, "element type");
  return (qv_site_array){dtype, qv_take_kind(source, QV_VIEW_MAX_RANK + 1, "an array of rank")};
}

static void read_shape(qv_byte_source *source, qv_shape *shape) {
  qv_site_array array = take_site_array(source);
  shape->dtype = array.dtype;
  shape->rank = array.rank;
  for (size_t i = 0; i < shape->rank; i++) shape->shape[i] = (int64_t)(qv_take_number(source) - 1);
  for (size_t i = 0; i < shape->rank; i++)
    if (shape->shape[i] < -1) qv_refuse_damage(source, "an extent is negative");
}

static const qv_shape *take_shapes(reader self, size_t *out_count) {
  *out_count = qv_take_count(self.source);
  qv_shape *shapes = QV_NEW(self.arena, qv_shape, *out_count);
  for (size_t i = 0; i < *out_count; i++) read_shape(self.source, &shapes[i]);
  return shapes;
}

static void read_constant(reader self, qv_constant *constant) {
  read_shape(self.source, &constant->view);
  constant->is_splat = qv_take_flag(self.source);
  size_t size = qv_take_count(self.source), whole;
  if (!qv_view_make_dense(&constant->view, &whole) ||
      size != (constant->is_splat ? qv_dtype_size(constant->view.dtype) : whole))
    qv_refuse_damage(self.source, "a constant's size does not suit its shape");
  const uint8_t *bytes = qv_take_bytes(self.source, size);
  /* The copy is aligned. */
  if (bytes) constant->view.data = qv_arena_copy(self.arena, bytes, size, 1);
}

static void read_site(reader self, qv_site *site) {
  qv_byte_source *source = self.source;
  site->kind = qv_take_kind(source, QV_SITE_TAPE_RUN + 1, "a site of kind");
  site->location = qv_take_location(source);
  site->scalar_count = qv_take_u32(source);
  site->array_count = (uint32_t)qv_take_count(source);
  qv_site_array *arrays = QV_NEW(self.arena, qv_site_array, site->array_count);
  for (size_t i = 0; i < site->array_count; i++) arrays[i] = take_site_array(source);
  site->arrays = arrays;
  site->yields = take_site_array(source);
  site->index = qv_take_u32(source);
  site->count = qv_take_u32(source);
  site->text = qv_take_flag(source) ? qv_take_text(source) : NULL;
  site->loop_count = qv_take_kind(source, QV_VIEW_MAX_RANK + 1, "a batch of rank");
  size_t axis_count = (size_t)site->array_count * site->loop_count;
  int32_t *axes = QV_NEW(self.arena, int32_t, axis_count);
  for (size_t i = 0; i < axis_count; i++) axes[i] = (int32_t)(qv_take_u32(source) - 1);
  site->axes = axes;
  site->is_written = qv_take_flag(source);
  site->is_result = qv_take_flag(source);
  site->result = qv_take_u32(source);
}

static void read_script(reader self, qv_script *script) {
  script->step_count = qv_take_count(self.source);
  qv_step *steps = QV_NEW(self.arena, qv_step, script->step_count);
  for (size_t i = 0; i < script->step_count; i++) {
    steps[i].opcode = qv_take_kind(self.source, QV_STEP_PERFORM + 1, "a step of kind");
    steps[i].to = qv_take_u32(self.source);
    steps[i].a = qv_take_u32(self.source);
    steps[i].b = qv_take_u32(self.source);
  }
  script->steps = steps;
  script->lists = qv_take_list(self.source, self.arena, &script->list_length);
  script->register_count = qv_take_count(self.source);
  qv_word *registers = QV_NEW(self.arena, qv_word, script->register_count);
  for (size_t i = 0; i < script->register_count; i++)
    registers[i].integer = (int64_t)qv_take_number(self.source);
  script->registers = registers;
}

static qv_status read_image(reader self, qv_image *image) {
  qv_byte_source *source = self.source;
  uint64_t contract = qv_take_number(source);
  if (contract != QV_CONTRACT_VERSION)
    qv_refuse_unknown(source, "compiled code of version", contract);
  image->name = qv_take_text(source);
  image->location = qv_take_location(source);
  image->has_seed = qv_take_flag(source);
  image->seed = qv_take_number(source);
  image->arguments = take_shapes(self, &image->argument_count);
  image->results = take_shapes(self, &image->result_count);

  image->site_count = qv_take_count(source);
  qv_site *sites = QV_NEW(self.arena, qv_site, image->site_count);
  for (size_t i = 0; i < image->site_count; i++) read_site(self, &sites[i]);
  image->sites = sites;
  image->constant_count = qv_take_count(source);
  qv_constant *constants = QV_NEW(self.arena, qv_constant, image->constant_count);
  for (size_t i = 0; i < image->constant_count; i++) read_constant(self, &constants[i]);
  image->constants = constants;
  read_script(self, &image->script);

  size_t count = qv_take_count(source);
  qv_image_circuit *circuits = QV_NEW(self.arena, qv_image_circuit, count);
  image->circuits = circuits;
  image->circuit_count = count;
  for (size_t i = 0; i < count; i++) QV_TRY(read_circuit(self, &circuits[i]));
  return source->status ? QV_OK : qv_image_check(image);
}

/* Apart from its caller, so that no local that the jump could clobber is read after it. */
static __attribute__((noinline)) qv_status guard_reading(const reader *self, qv_image *image) {
  if (setjmp(*self->arena->out_of_memory)) return qv_status_out_of_memory();
  return read_image(*self, image);
}

static qv_status read_guarded(qv_byte_source *source, taken_image *taken) {
  jmp_buf out_of_memory;
  taken->arena.out_of_memory = &out_of_memory;
  qv_status status = guard_reading(&(reader){source, &taken->arena}, &taken->image);
  taken->arena.out_of_memory = NULL;
  return status;
}

qv_image *qv_take_image(qv_byte_source *source) {
  taken_image *taken = calloc(1, sizeof *taken);
  qv_accept(source, taken ? read_guarded(source, taken) : qv_status_out_of_memory());
  if (source->status == QV_OK) return (qv_image *)taken;
  qv_taken_image_destroy((qv_image *)taken);
  return NULL;
}

void qv_taken_image_destroy(qv_image *image) {
  if (!image) return;
  for (size_t i = 0; i < image->circuit_count; i++) {
    qv_program_destroy(image->circuits[i].program);
    qv_request_destroy(image->circuits[i].request);
  }
  qv_arena_release(&((taken_image *)image)->arena);
  free(image);
}
