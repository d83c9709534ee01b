/* The calls of an embedded module's function. */
#include "call/frame.h"
#include "embed/embedded.h"

#include <stdlib.h>

/* The package owns the image. */
static void leave_image(qv_image *image) { (void)image; }

/* Whether the host only hands its arrays to circuits, so that they may lie on a GPU. */
static bool only_batches(const qv_image *image) {
  size_t placed_results = 0;
  for (const qv_site *site = image->sites; site < image->sites + image->site_count; site++) {
    if (site->is_written || site->kind == QV_SITE_COPY || site->kind == QV_SITE_PRODUCT ||
        site->kind >= QV_SITE_TAPE_BEGIN)
      return false;
    placed_results += site->is_result;
  }
  for (size_t i = 0; i < image->script.step_count; i++) {
    qv_opcode opcode = image->script.steps[i].opcode;
    if (opcode == QV_STEP_LOAD || opcode == QV_STEP_STORE) return false;
  }
  return !image->machine_code && placed_results == image->result_count;
}

static qv_status check_on_host(const qv_embedded *embedded) {
  const qv_image *image = embedded->package.image;
  for (size_t i = 0; i < image->argument_count + image->result_count; i++) {
    bool is_result = i >= image->argument_count;
    QV_REQUIRE(!qv_embedded_finds_on_gpu(embedded, embedded->views[i].data),
               "%s %zu of '%s' is not in the host's memory, where its classical code needs it",
               is_result ? "result" : "argument", 1 + i - (is_result ? image->argument_count : 0),
               image->name);
  }
  return QV_OK;
}

static qv_status load_function(qv_embedded *embedded, qv_machine_code code) {
  QV_TRY(qv_embedded_load(embedded));
  qv_image *image = embedded->package.image;
  QV_REQUIRE(image, "the embedded program is a circuit, and no module's function");
  QV_REQUIRE(!code != !image->script.step_count || !image->site_count,
             "the tables of '%s' do not go with this object's code", image->name);
  image->machine_code = code;
  if (!embedded->views)
    embedded->views = calloc(image->argument_count + image->result_count + 1, sizeof(qv_view));
  if (!embedded->function) {
    embedded->function = qv_function_create(image, leave_image);
    embedded->only_batches = only_batches(image);
  }
  return embedded->views && embedded->function ? QV_OK : qv_status_out_of_memory();
}

/* An array's words are its address and its dynamic extents. Returns the next array's. The call
 * refuses a shape that no array can have. */
static const qv_word *bind_array(const qv_shape *type, const qv_word *words, qv_view *view) {
  view->data = words++->pointer;
  view->dtype = type->dtype;
  view->rank = type->rank;
  for (size_t i = 0; i < type->rank; i++)
    view->shape[i] = type->shape[i] < 0 ? words++->integer : type->shape[i];
  size_t bytes;
  /* An empty result without data would be allocated for the caller. */
  if (qv_view_make_dense(view, &bytes) && bytes == 0 && !view->data) view->data = view;
  return words;
}

static qv_status run_function(qv_embedded *embedded, qv_machine_code code, const qv_word *words) {
  QV_TRY(load_function(embedded, code));
  const qv_image *image = embedded->package.image;
  qv_view *arguments = embedded->views, *results = arguments + image->argument_count;
  for (size_t i = 0; i < image->argument_count; i++)
    words = bind_array(&image->arguments[i], words, &arguments[i]);
  for (size_t i = 0; i < image->result_count; i++) {
    words = bind_array(&image->results[i], words, &results[i]);
    QV_REQUIRE(results[i].data, "result %zu of '%s' has no data", i + 1, image->name);
  }
  if (!embedded->only_batches) QV_TRY(check_on_host(embedded));
  qv_call call = {.context = embedded->context,
                  .arguments = arguments,
                  .argument_count = image->argument_count,
                  .results = results,
                  .result_count = image->result_count,
                  .has_seed = embedded->has_seed,
                  .seed = embedded->seed};
  qv_embedded_offer_kernels(embedded);
  qv_status status = qv_function_call(embedded->function, &call, NULL);
  qv_embedded_withdraw_kernels(embedded);
  return status;
}

qv_status qv_embedded_call(qv_embedded *embedded, void (*code)(void), const void *words) {
  QV_REQUIRE_POINTER(embedded);
  QV_REQUIRE_POINTER(words);
  pthread_mutex_lock(&embedded->turn);
  qv_status status = run_function(embedded, (qv_machine_code)code, words);
  pthread_mutex_unlock(&embedded->turn);
  return status;
}
