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

static uint64_t position_of(qv_place place) { return ((uint64_t)place.line << 32) | place.column; }

static uint64_t ascending_at(const qv_outline *outline, size_t index) {
  return position_of(outline->places[outline->ascending[index]]);
}

/* The position is not past the last. It is often the one after that which was found before. */
static uint32_t find_ascending(qv_outline *outline, uint64_t position) {
  size_t low = 0, high = outline->ascending_count - 1, next = outline->last_found + 1;
  if (next <= high && ascending_at(outline, next) == position) low = high = next;
  while (low < high) {
    size_t middle = low + ((high - low) / 2);
    if (ascending_at(outline, middle) < position)
      low = middle + 1;
    else
      high = middle;
  }
  outline->last_found = low;
  return ascending_at(outline, low) == position ? outline->ascending[low] : QV_NONE;
}

uint32_t qv_outline_place(qv_outline *outline, qv_location location, bool adds) {
  if (!location.file) return QV_NONE;
  uint32_t file = outline->last_file - 1;
  if (file == QV_NONE || strcmp(outline->names[file], location.file) != 0)
    file = qv_outline_name(outline, QV_NAME_OF_FILE, qv_ref(location.file), adds);
  outline->last_file = file + 1;
  qv_place place = {file, location.line, location.column};
  qv_key key = {position_of(place), file, QV_NAME_KIND_COUNT};
  size_t count = outline->ascending_count;
  bool is_main_file = !count || file == outline->places[0].file;
  bool ascends = is_main_file && (!count || key.first > ascending_at(outline, count - 1));
  uint32_t number = is_main_file && !ascends ? find_ascending(outline, key.first) : QV_NONE;
  if (number == QV_NONE && !ascends) number = qv_map_get(&outline->numbers, key);
  if (number != QV_NONE || !adds) return number;
  number = (uint32_t)outline->place_count++;
  outline->places =
      qv_grow_array(outline->places, &outline->place_capacity, number, sizeof(qv_place));
  outline->places[number] = place;
  if (ascends) {
    outline->ascending =
        qv_grow_array(outline->ascending, &outline->ascending_capacity, count, sizeof number);
    outline->ascending[outline->ascending_count++] = number;
  } else {
    qv_map_set(&outline->numbers, key, number);
  }
  return number;
}

void qv_outline_clear(qv_outline *outline) {
  for (size_t i = 0; i < outline->name_count; i++) free(outline->names[i]);
  free((void *)outline->names);
  free(outline->places);
  free(outline->ascending);
  qv_map_clear(&outline->numbers);
  *outline = (qv_outline){0};
}

bool qv_outline_declares(MlirStringRef op_name) {
  static const char *const names[] = {"qv.input", "qv.qubits", "qv.bits"};
  for (size_t i = 0; i < QV_COUNT_OF(names); i++)
    if (mlirStringRefEqual(op_name, qv_ref(names[i]))) return true;
  return false;
}
