#include "cache/outline.h"

#include "support/array.h"
#include "support/ir.h"

uint32_t qv_outline_name(qv_outline *outline, qv_name_kind kind, MlirStringRef name, bool adds) {
  qv_hasher hasher;
  llvm_blake3_hasher_init(&hasher);
  llvm_blake3_hasher_update(&hasher, name.data, name.length);
  uint64_t words[2];
  llvm_blake3_hasher_finalize(&hasher, (uint8_t *)words, sizeof words);
  qv_key key = {words[0], words[1], kind};
  uint32_t number = qv_map_get(&outline->numbers, key);
  if (number != QV_NONE || !adds) return number;
  number = (uint32_t)outline->name_count++;
  outline->names = (char **)qv_grow_array((void *)outline->names, &outline->name_capacity, number,
                                          sizeof(char *));
  outline->names[number] = memcpy(qv_allocate(name.length + 1, 1), name.data, name.length);
  qv_map_set(&outline->numbers, key, number);
  return number;
}

uint32_t qv_outline_place(qv_outline *outline, qv_location location, bool adds) {
  if (!location.file) return QV_NONE;
  uint32_t file = outline->last_file - 1;
  if (file == QV_NONE || strcmp(outline->names[file], location.file) != 0)
    file = qv_outline_name(outline, QV_NAME_OF_FILE, qv_ref(location.file), adds);
  outline->last_file = file + 1;
  qv_key key = {((uint64_t)location.line << 32) | location.column, file, QV_NAME_KIND_COUNT};
  uint32_t number = qv_map_get(&outline->numbers, key);
  if (number != QV_NONE || !adds) return number;
  number = (uint32_t)outline->place_count++;
  outline->places =
      qv_grow_array(outline->places, &outline->place_capacity, number, sizeof(qv_place));
  outline->places[number] = (qv_place){file, location.line, location.column};
  qv_map_set(&outline->numbers, key, number);
  return number;
}

void qv_outline_clear(qv_outline *outline) {
  for (size_t i = 0; i < outline->name_count; i++) free(outline->names[i]);
  free((void *)outline->names);
  free(outline->places);
  qv_map_clear(&outline->numbers);
  *outline = (qv_outline){0};
}

bool qv_outline_declares(MlirStringRef op_name) {
  static const char *const names[] = {"qv.input", "qv.qubits", "qv.bits"};
  for (size_t i = 0; i < QV_COUNT_OF(names); i++)
    if (mlirStringRefEqual(op_name, qv_ref(names[i]))) return true;
  return false;
}
