/* Finds where each of a run's buffers lies, and sorts those on the host by their way to the GPU. */
#include "base/error.h"
#include "cuda/gpu.h"
#include "shots/sampling.h"

/* The widest pitch that every card's copy engine takes. */
#define MAX_PITCH INT32_MAX

typedef struct allocation {
  unsigned type;
  int gpu;
  CUdeviceptr start;
  size_t bytes;
} allocation;

static CUresult look_up(const qv_driver *driver, const void *byte, allocation *out) {
  CUpointer_attribute names[] = {
      CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
      CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE};
  void *values[] = {&out->type, &out->gpu, &out->start, &out->bytes};
  *out = (allocation){0};
  return driver->cuPointerGetAttributes(QV_LENGTH(names), names, values, (uintptr_t)byte);
}

static qv_status find_allocation(qv_cuda_device *device, const char *byte, allocation *out) {
  return qv_gpu_status(device->gpus, look_up(&device->driver, byte, out), "look up an address");
}

qv_status qv_cuda_find_owner(const void *data, int *out_number) {
  qv_driver driver = {0};
  int gpus;
  allocation found;
  QV_TRY(qv_driver_load(&driver, &gpus));
  QV_TRY(qv_driver_status(&driver, look_up(&driver, data, &found), -1, "look up an address"));
  *out_number = found.type == CU_MEMORYTYPE_DEVICE && found.gpu < QV_MAX_GPUS ? found.gpu : -1;
  return QV_OK;
}

qv_status qv_cuda_locate(qv_cuda_device *device, const char *first, size_t bytes,
                         qv_place *out_place, int *out_gpu) {
  allocation found;
  QV_TRY(find_allocation(device, first, &found));
  bool is_inside = (uintptr_t)first - found.start + bytes <= found.bytes;
  *out_gpu = found.gpu;
  *out_place = found.type == CU_MEMORYTYPE_DEVICE              ? QV_PLACE_DEVICE
               : found.type == CU_MEMORYTYPE_HOST && is_inside ? QV_PLACE_PINNED
                                                               : QV_PLACE_ORDINARY;
  /* A kernel that left its buffer would end CUDA for the whole process. */
  QV_REQUIRE(*out_place != QV_PLACE_DEVICE || is_inside || !found.bytes,
             "a buffer of %zu bytes passes the end of its allocation on GPU %d by %zu", bytes,
             found.gpu, (size_t)((uintptr_t)first - found.start + bytes - found.bytes));
  return QV_OK;
}

/* A table or a slice. Strides are in bytes. */
typedef struct buffer {
  char *data;
  size_t rows, columns, element_size;
  ptrdiff_t row_stride, column_stride;
} buffer;

static buffer buffer_of(const qv_cuda_runner *runner, const qv_run *run, size_t index) {
  size_t rows = run->inputs.rows;
  if (index >= run->table_count) {
    const qv_slice *slice = &run->results[index - run->table_count];
    ptrdiff_t size = qv_cuda_element_size(runner, index - run->table_count);
    return (buffer){slice->data, rows, slice->columns, (size_t)size, slice->row_stride * size,
                    size};
  }
  const qv_table *table = &run->inputs.tables[index];
  ptrdiff_t size = sizeof(double);
  /* What a stride of 0 repeats crosses the bus once. */
  size_t columns = table->column_stride ? table->columns : QV_MIN(table->columns, 1);
  return (buffer){(char *)table->data,
                  rows,
                  columns,
                  (size_t)size,
                  table->row_stride * size,
                  columns > 1 ? table->column_stride * size : size};
}

static qv_status locate_buffer(qv_cuda_device *device, buffer b, qv_place *out_place,
                               int *out_gpu) {
  ptrdiff_t down = (ptrdiff_t)(b.rows - 1) * b.row_stride;
  ptrdiff_t across = (ptrdiff_t)(b.columns - 1) * b.column_stride;
  ptrdiff_t low = QV_MIN(down, 0) + QV_MIN(across, 0), high = QV_MAX(down, 0) + QV_MAX(across, 0);
  qv_status status = qv_cuda_locate(device, b.data + low, (size_t)(high - low) + b.element_size,
                                    out_place, out_gpu);
  if (status || low == 0 || *out_place == QV_PLACE_DEVICE) return status;
  allocation own;
  QV_TRY(find_allocation(device, b.data, &own));
  QV_REQUIRE(own.type != CU_MEMORYTYPE_DEVICE,
             "a negative stride leads out of a buffer's allocation on GPU %d", own.gpu);
  return QV_OK;
}

static qv_status settle_home(qv_cuda_device *device, int number, qv_manifest *manifest) {
  qv_gpu *gpu = device->gpus, *end = device->gpus + device->gpu_count;
  while (gpu < end && gpu->info.number != number) gpu++;
  QV_REQUIRE(
      gpu < end,
      "a buffer lies on GPU %d, which the context does not use; name it in the option 'gpus'",
      number);
  QV_REQUIRE(!manifest->home || manifest->home == gpu,
             "a run's buffers lie on GPU %d and on GPU %d; they must share one",
             manifest->home->info.number, number);
  manifest->home = gpu;
  return QV_OK;
}

typedef enum hold { SHARED, TABLES, RESULTS, HOLDS } hold;

static bool suits_copy_engine(buffer b, bool is_one_row) {
  return b.column_stride == (ptrdiff_t)b.element_size &&
         (is_one_row ||
          (b.row_stride >= (ptrdiff_t)(b.columns * b.element_size) && b.row_stride <= MAX_PITCH));
}

/* Each hold has room for all buffers: staged ones fill it from its middle down, and others up. */
static qv_status stow(qv_cuda_runner *runner, const qv_run *run, size_t index,
                      qv_manifest *manifest) {
  buffer b = buffer_of(runner, run, index);
  qv_place place = QV_PLACE_DEVICE;
  int gpu = -1;
  if (b.columns) QV_TRY(locate_buffer(runner->device, b, &place, &gpu));
  if (place == QV_PLACE_DEVICE)
    return b.columns ? settle_home(runner->device, gpu, manifest) : QV_OK;

  bool is_table = index < run->table_count, is_shared = is_table && b.row_stride == 0;
  qv_cargo *cargo = is_shared  ? &manifest->shared
                    : is_table ? &manifest->tables
                               : &manifest->results;
  bool is_staged = place == QV_PLACE_ORDINARY || !suits_copy_engine(b, is_shared || b.rows == 1);
  manifest->reads_pinned |= is_table && is_staged && place == QV_PLACE_PINNED;
  size_t first = (size_t)(cargo->operands - runner->operands.data);
  runner->operands.data[is_staged ? first - 1 : first + cargo->count] = (qv_operand){
      .data = b.data,
      .row_bytes = b.columns * b.element_size,
      .row_stride = b.row_stride,
      .column_stride = b.column_stride == (ptrdiff_t)b.element_size ? 0 : b.column_stride,
      .index = is_table ? index : index - run->table_count};
  cargo->operands -= is_staged;
  cargo->staged_count += is_staged;
  cargo->count++;
  return QV_OK;
}

qv_status qv_manifest_create(qv_cuda_runner *runner, const qv_run *run, qv_manifest *out_manifest) {
  size_t results = runner->plan->result_count, count = run->table_count + results;
  if (!QV_RESERVE(runner->operands, 2 * count * HOLDS) ||
      !QV_RESERVE(runner->tables, 2 * run->table_count + QV_SAMPLING_TABLES) ||
      !QV_RESERVE(runner->results, results))
    return qv_status_out_of_memory();
  const qv_operand *middle = runner->operands.data + count;
  *out_manifest = (qv_manifest){.shared = {.operands = middle + 2 * count * SHARED, .rows = 1},
                                .tables.operands = middle + 2 * count * TABLES,
                                .results.operands = middle + 2 * count * RESULTS};
  for (size_t i = 0; i < count; i++) QV_TRY(stow(runner, run, i, out_manifest));
  return QV_OK;
}
