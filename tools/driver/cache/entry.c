#include "cache/entry.h"

#include "cache/codec.h"
#include "embed/image_format.h"

#include <stdlib.h>

/* One of the first two is used. */
typedef struct loaded {
  qv_lowered circuit;
  qv_image image;
  qv_image *tables;   /* which owns what the image points to */
  qv_codec codec;     /* for its blocks */
  qv_outline outline; /* for its names */
  const qv_plugin *plugin;
  qv_machine *machine;
} loaded;

static bool end_writing(const qv_cache *cache, const qv_digest *key, qv_codec *codec) {
  if (!codec->has_failed) qv_store_put(cache, key, codec->bytes.data, codec->bytes.count);
  free(codec->bytes.data);
  return !codec->has_failed;
}

static bool begin_reading(const qv_cache *cache, const qv_digest *key, qv_outline *outline,
                          qv_codec *out_codec) {
  *out_codec = (qv_codec){.is_reading = true, .outline = outline};
  out_codec->bytes.data = qv_store_get(cache, key, &out_codec->bytes.count);
  return out_codec->bytes.data != NULL;
}

static bool end_reading(qv_codec *codec) {
  free(codec->bytes.data);
  return !codec->has_failed && codec->position == codec->bytes.count;
}

bool qv_entry_save(const qv_cache *cache, const qv_digest *key, const qv_plugin_job *job) {
  qv_codec codec = {.outline = job->outline};
  uint8_t is_circuit = job->circuit != NULL;
  qv_image *image = job->image;
  QV_CODE(&codec, is_circuit);
  if (is_circuit)
    qv_code_circuit(&codec, job->circuit);
  else
    qv_code_image(&codec, &image);
  return end_writing(cache, key, &codec);
}

static void destroy(loaded *self) {
  if (self->machine) self->plugin->destroy_machine(self->machine);
  qv_program_destroy(self->circuit.program);
  qv_request_destroy(self->circuit.request);
  qv_taken_image_destroy(self->tables);
  for (size_t i = 0; i < self->codec.blocks.count; i++) free(self->codec.blocks.data[i]);
  free((void *)self->codec.blocks.data);
  qv_outline_clear(&self->outline);
  free(self);
}

void qv_entry_destroy_circuit(qv_lowered *circuit) {
  if (circuit) destroy((loaded *)circuit);
}

void qv_entry_destroy_image(qv_image *image) {
  if (image) destroy((loaded *)((char *)image - offsetof(loaded, image)));
}

/* Only this needs the plugin, and if that is missing, the compile that follows says so. */
static bool load_machine_code(loaded *self) {
  if (!self->image.object.bytes) return true;
  self->plugin = qv_plugin_symbol(QV_PLUGIN_TABLE_NAME);
  if (self->plugin)
    self->machine = self->plugin->load_machine(&self->image.object, &self->image.machine_code);
  return self->machine != NULL;
}

static bool copy_names(const qv_outline *from, qv_outline *to) {
  to->names = (char **)calloc(from->name_count + 1, sizeof(char *));
  for (; to->names && to->name_count < from->name_count; to->name_count++) {
    to->names[to->name_count] = strdup(from->names[to->name_count]);
    if (!to->names[to->name_count]) return false;
  }
  return to->names != NULL;
}

bool qv_entry_load(const qv_cache *cache, const qv_digest *key, qv_plugin_job *job) {
  loaded *self = calloc(1, sizeof *self);
  if (!self) return false;
  qv_codec *codec = &self->codec;
  uint8_t is_circuit = true;
  bool ok = begin_reading(cache, key, &self->outline, codec);
  if (ok) {
    /* The names must last as long as the result, and the places only while it is read. */
    codec->has_failed = !copy_names(job->outline, &self->outline);
    self->outline.places = job->outline->places;
    self->outline.place_count = job->outline->place_count;
    QV_CODE(codec, is_circuit);
    if (is_circuit)
      qv_code_circuit(codec, &self->circuit);
    else
      qv_code_image(codec, &self->tables);
    if (self->tables) self->image = *self->tables;
    self->outline.places = NULL;
    ok = end_reading(codec) && load_machine_code(self);
  }
  if (!ok)
    destroy(self);
  else if (is_circuit)
    job->circuit = &self->circuit;
  else
    job->image = &self->image;
  return ok;
}

void qv_entry_save_outline(const qv_cache *cache, const qv_digest *key, const qv_plugin_job *job) {
  qv_codec codec = {.outline = job->outline};
  qv_code_outline(&codec, job->source->name);
  end_writing(cache, key, &codec);
}

bool qv_entry_load_outline(const qv_cache *cache, const qv_digest *key, qv_plugin_job *job) {
  qv_codec codec;
  if (!begin_reading(cache, key, job->outline, &codec)) return false;
  qv_code_outline(&codec, job->source->name);
  free((void *)codec.blocks.data);
  job->outline->is_whole = end_reading(&codec);
  if (!job->outline->is_whole) qv_outline_clear(job->outline);
  return job->outline->is_whole;
}
