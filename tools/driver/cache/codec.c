#include "cache/codec.h"

#include <stdlib.h>

void *qv_codec_take(qv_codec *codec, size_t size) {
  size_t *end = codec->is_reading ? &codec->position : &codec->bytes.count;
  if (codec->has_failed) return NULL;
  codec->has_failed =
      codec->is_reading ? size > codec->bytes.count - *end : !QV_RESERVE(codec->bytes, size + 1);
  if (codec->has_failed) return NULL;
  *end += size;
  return codec->bytes.data + *end - size;
}

void *qv_codec_allocate(qv_codec *codec, size_t count, size_t item_size) {
  void *block =
      !codec->has_failed && QV_RESERVE(codec->blocks, 1) ? calloc(count + 1, item_size) : NULL;
  if (block) codec->blocks.data[codec->blocks.count++] = block;
  codec->has_failed = !block;
  return block;
}

void qv_codec_check(qv_codec *codec, qv_status status) {
  codec->has_failed |= status != QV_OK;
  qv_status_destroy(status);
}

void qv_code_bytes(qv_codec *codec, void *data, size_t size) {
  void *place = size ? qv_codec_take(codec, size) : NULL;
  if (place) memcpy(codec->is_reading ? data : place, codec->is_reading ? place : data, size);
}

void *qv_code_array(qv_codec *codec, void *array_pointer, size_t count, size_t item_size) {
  void *array;
  memcpy((void *)&array, array_pointer, sizeof array);
  uint8_t exists = array != NULL;
  QV_CODE(codec, exists);
  if (codec->is_reading) {
    codec->has_failed |= exists && count > codec->bytes.count / item_size;
    array = exists ? qv_codec_allocate(codec, count, item_size) : NULL;
    memcpy(array_pointer, (void *)&array, sizeof array);
  }
  if (array) qv_code_bytes(codec, array, count * item_size);
  return codec->has_failed ? NULL : array;
}

void qv_code_text(qv_codec *codec, const char **text) {
  size_t length = !codec->is_reading && *text ? strlen(*text) : 0;
  QV_CODE(codec, length);
  QV_CODE_ARRAY(codec, *text, length);
}

void qv_code_name(qv_codec *codec, qv_name_kind kind, const char **name) {
  uint32_t number = QV_NONE;
  if (!codec->is_reading)
    number = qv_outline_name(codec->outline, kind, (MlirStringRef){*name, strlen(*name)}, false);
  QV_CODE(codec, number);
  codec->has_failed |= number >= codec->outline->name_count;
  if (codec->is_reading) *name = codec->has_failed ? NULL : codec->outline->names[number];
}

void qv_code_location(qv_codec *codec, qv_location *location) {
  qv_outline *outline = codec->outline;
  uint32_t number = QV_NONE;
  if (!codec->is_reading) {
    number = qv_outline_place(outline, *location, false);
    codec->has_failed |= location->file && number == QV_NONE;
  }
  QV_CODE(codec, number);
  if (!codec->is_reading) return;
  *location = (qv_location){0};
  if (number == QV_NONE) return;
  codec->has_failed |=
      number >= outline->place_count || outline->places[number].file >= outline->name_count;
  if (codec->has_failed) return;
  qv_place place = outline->places[number];
  *location = (qv_location){outline->names[place.file], place.line, place.column};
}

/* An outline frees its own lists, so a reader hands it each block as soon as it is made. */
void qv_code_outline(qv_codec *codec, const char *source) {
  qv_outline *outline = codec->outline;
  size_t name_count = outline->name_count;
  uint32_t own =
      qv_outline_name(outline, QV_NAME_OF_FILE, (MlirStringRef){source, strlen(source)}, false);
  QV_CODE(codec, outline->shape);
  QV_CODE(codec, outline->place_count);
  QV_CODE(codec, name_count);
  QV_CODE_ARRAY(codec, outline->places, outline->place_count);
  if (codec->is_reading) {
    codec->has_failed |= name_count > codec->bytes.count;
    outline->names = (char **)qv_codec_allocate(codec, name_count, sizeof(char *));
  }
  for (size_t i = 0; i < name_count && !codec->has_failed; i++) {
    const char *name = outline->names[i];
    uint8_t is_source = i == own;
    QV_CODE(codec, is_source);
    if (!is_source) qv_code_text(codec, &name);
    if (!codec->is_reading) continue;
    outline->names[outline->name_count++] = is_source ? strdup(source) : (char *)name;
    codec->has_failed |= !outline->names[i];
  }
  codec->blocks.count = 0;
}
