/* A function's life, and the start and the end of each call. */
#include "call/frame.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

double qv_now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (1e-9 * (double)time.tv_nsec);
}

static void *room_for(size_t count, size_t size, bool *ok) {
  void *room = calloc(count + 1, size);
  if (!room) *ok = false;
  return room;
}

/* All that a call needs beside its arrays is allocated here, once. */
static bool make_room(qv_function *function) {
  const qv_image *image = function->image;
  size_t arrays = 0;
  size_t words = qv_array_words(QV_VIEW_MAX_RANK);
  for (const qv_site *site = image->sites; site < image->sites + image->site_count; site++) {
    if (site->array_count > arrays) arrays = site->array_count;
    if (qv_site_words(site) > words) words = qv_site_words(site);
  }
  bool ok = true;
  function->types =
      room_for(image->argument_count + image->result_count, sizeof *function->types, &ok);
  function->executables = room_for(image->circuit_count, sizeof(qv_executable *), &ok);
  function->splats = room_for(image->constant_count, sizeof *function->splats, &ok);
  function->views = room_for(arrays, sizeof *function->views, &ok);
  function->mapped = room_for(arrays, sizeof *function->mapped, &ok);
  function->control_values = room_for(words, sizeof *function->control_values, &ok);
  function->words = room_for(words, sizeof *function->words, &ok);
  function->registers = room_for(image->script.register_count, sizeof *function->registers, &ok);
  function->results = room_for(image->result_count, sizeof *function->results, &ok);
  return ok;
}

static qv_array_type type_of(const qv_shape *shape) {
  qv_array_type type = {.dtype = shape->dtype, .rank = shape->rank};
  memcpy(type.shape, shape->shape, sizeof type.shape);
  return type;
}

qv_function *qv_function_create(qv_image *image, void (*destroy_image)(qv_image *image)) {
  qv_function *function = calloc(1, sizeof *function);
  if (!function) {
    destroy_image(image);
    return NULL;
  }
  function->host.perform = qv_perform;
  function->image = image;
  function->destroy_image = destroy_image;
  if (!make_room(function)) {
    qv_function_destroy(function);
    return NULL;
  }
  qv_array_type *type = function->types;
  for (size_t i = 0; i < image->argument_count; i++) *type++ = type_of(&image->arguments[i]);
  for (size_t i = 0; i < image->result_count; i++) *type++ = type_of(&image->results[i]);
  for (size_t i = 0; i < image->script.register_count; i++)
    function->registers[i] = image->script.registers[i];
  return function;
}

void qv_function_destroy(qv_function *function) {
  if (!function) return;
  for (size_t i = 0; function->executables && i < function->image->circuit_count; i++)
    qv_executable_destroy(function->executables[i]);
  for (size_t i = 0; function->splats && i < function->image->constant_count; i++)
    free(function->splats[i]);
  qv_tape_destroy(function->tape);
  qv_heap_destroy(&function->heap);
  function->destroy_image(function->image);
  void *rooms[] = {function->types,
                   function->executables,
                   function->splats,
                   function->views,
                   function->mapped,
                   function->blas,
                   function->control_values,
                   function->words,
                   function->registers,
                   function->results,
                   function};
  for (size_t i = 0; i < sizeof rooms / sizeof *rooms; i++) free(rooms[i]);
}

qv_function_info qv_function_describe(const qv_function *function) {
  const qv_image *image = function->image;
  return (qv_function_info){.name = image->name,
                            .location = image->location,
                            .arguments = function->types,
                            .results = function->types + image->argument_count,
                            .argument_count = image->argument_count,
                            .result_count = image->result_count,
                            .has_machine_code = image->machine_code != NULL};
}

static qv_status bind_context(qv_function *function, qv_context *context) {
  QV_REQUIRE(context, "a call of '%s' needs a context", function->image->name);
  if (!function->context) {
    qv_context_options options = qv_context_describe(context);
    function->context = context;
    function->threads = options.threads;
    function->heap.limit = options.memory_limit;
  }
  QV_REQUIRE(function->context == context, "all calls of '%s' must have the same context",
             function->image->name);
  return QV_OK;
}

static qv_status run(qv_function *function) {
  function->status = QV_OK;
  if (setjmp(function->on_failure)) return function->status;
  if (function->image->machine_code)
    function->image->machine_code(&function->host);
  else
    qv_run_script(function);
  return QV_OK;
}

static void deliver(qv_function *function, const qv_call *call) {
  for (size_t i = 0; i < call->result_count; i++) {
    if (call->results[i].data) continue;
    call->results[i] = function->results[i];
    qv_heap_release(&function->heap, call->results[i].data);
  }
}

qv_status qv_function_call(qv_function *function, const qv_call *call, qv_call_report *out_report) {
  if (out_report) *out_report = (qv_call_report){0};
  QV_REQUIRE_POINTER(function);
  QV_REQUIRE_POINTER(call);
  QV_TRY(qv_check_call(function, call));
  QV_TRY(bind_context(function, call->context));
  function->call = call;
  function->is_seeded = call->has_seed || function->image->has_seed;
  function->randomness = (qv_randomness){call->has_seed ? call->seed : function->image->seed, 0};
  function->report = (qv_call_report){0};
  for (size_t i = 0; i < call->result_count; i++) function->results[i].data = NULL;
  qv_status status = run(function);
  if (!status) deliver(function, call);
  qv_heap_reset(&function->heap);
  if (out_report) *out_report = function->report;
  return status;
}
