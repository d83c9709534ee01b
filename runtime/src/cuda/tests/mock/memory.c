/* The mock driver's memory. It comes from the heap, where AddressSanitizer watches the kernels.
 * A GPU's starts as NaNs. */
#include "state.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

static mock_allocation *allocations;

const mock_allocation *mock_find(CUdeviceptr address) {
  const mock_allocation *a = allocations;
  while (a && address - (uintptr_t)a->data >= a->bytes) a = a->next;
  return a;
}

void mock_show_memory(bool shows) {
  for (const mock_allocation *a = allocations; a; a = a->next)
    if (a->is_hidden) mprotect(a->data, a->bytes, shows ? PROT_READ | PROT_WRITE : PROT_NONE);
}

static bool find_room(size_t bytes, bool is_hidden, void **out_data) {
  if (!is_hidden) return posix_memalign(out_data, 256, bytes) == 0;
  *out_data = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return *out_data != MAP_FAILED;
}

static CUresult allocate(size_t bytes, bool is_pinned, void **out_data) {
  if (bytes == 0) return CUDA_ERROR_INVALID_VALUE;
  size_t used = is_pinned ? 0 : mock_current->used_bytes, total = mock.settings.memory_bytes;
  if (is_pinned) total = (size_t)1 << 32;
  bool is_hidden = !is_pinned && mock.settings.hides_memory;
  if (used > total || bytes > total - used ||
      (!is_pinned && bytes > mock.settings.largest_allocation) ||
      !find_room(bytes, is_hidden, out_data))
    return CUDA_ERROR_OUT_OF_MEMORY;

  if (!is_pinned) memset(*out_data, 0xff, bytes);
  mock_allocation *a = mock_create(sizeof *a);
  *a = (mock_allocation){allocations, *out_data, bytes, mock_current, is_pinned, is_hidden};
  allocations = a;
  mock_show_memory(false);
  if (!is_pinned) mock_current->used_bytes += bytes;
  if (mock_current->used_bytes > mock.counts.peak_bytes)
    mock.counts.peak_bytes = mock_current->used_bytes;
  return CUDA_SUCCESS;
}

/* It waits for nothing, as a real driver need not. */
static CUresult release(CUdeviceptr address, bool is_pinned) {
  mock_allocation **link = &allocations;
  while (*link && (uintptr_t)(*link)->data != address) link = &(*link)->next;
  mock_allocation *a = *link;
  if (!a || a->is_pinned != is_pinned) return CUDA_ERROR_INVALID_VALUE;
  *link = a->next;
  if (!is_pinned) a->context->used_bytes -= a->bytes;
  if (a->is_hidden)
    munmap(a->data, a->bytes);
  else
    free(a->data);
  mock_drop(a);
  return CUDA_SUCCESS;
}

static bool leaves(const mock_allocation *a, CUdeviceptr address, size_t pitch,
                   const CUDA_MEMCPY2D *copy) {
  size_t bytes = (copy->Height - 1) * pitch + copy->WidthInBytes;
  return pitch < copy->WidthInBytes || (a && address - (uintptr_t)a->data + bytes > a->bytes);
}

static CUresult start_copy(const CUDA_MEMCPY2D *copy, CUstream stream) {
  const mock_allocation *to = mock_find(copy->dstDevice), *from = mock_find(copy->srcDevice);
  if (leaves(to, copy->dstDevice, copy->dstPitch, copy) ||
      leaves(from, copy->srcDevice, copy->srcPitch, copy))
    return CUDA_ERROR_INVALID_VALUE;
  size_t bytes = copy->Height * copy->WidthInBytes;
  bool is_to_gpu = to && !to->is_pinned, is_from_gpu = from && !from->is_pinned;
  mock.counts.pageable_copies += !to || !from;
  if (is_to_gpu && !is_from_gpu) {
    mock.counts.uploads++;
    mock.counts.upload_bytes += bytes;
  } else if (is_from_gpu && !is_to_gpu) {
    mock.counts.downloads++;
    mock.counts.download_bytes += bytes;
  }
  return mock_enqueue_copy(stream, copy, is_to_gpu ? MOCK_UPLOADS : MOCK_DOWNLOADS);
}

/* The toolkit's header names the parameters in its own style. */
/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

CUresult cuMemGetInfo(size_t *out_free, size_t *out_total) {
  MOCK_CALL(MOCK_CONTEXT);
  *out_total = mock.settings.memory_bytes;
  *out_free = *out_total > mock_current->used_bytes ? *out_total - mock_current->used_bytes : 0;
  return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr *out_address, size_t bytes) {
  MOCK_CALL(MOCK_CONTEXT);
  void *data = NULL;
  CUresult result = allocate(bytes, false, &data);
  *out_address = (uintptr_t)data;
  return result;
}

CUresult cuMemHostAlloc(void **out_data, size_t bytes, unsigned flags) {
  MOCK_CALL(MOCK_CONTEXT);
  (void)flags;
  return allocate(bytes, true, out_data);
}

CUresult cuMemFree(CUdeviceptr address) {
  MOCK_CALL(MOCK_GIVES_BACK);
  return release(address, false);
}

CUresult cuMemFreeHost(void *data) {
  MOCK_CALL(MOCK_GIVES_BACK);
  return release((uintptr_t)data, true);
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute *names, void **out_values,
                                CUdeviceptr address) {
  MOCK_CALL(MOCK_INITIALISED);
  const mock_allocation *a = mock_find(address);
  for (unsigned i = 0; a && i < count; i++)
    if (names[i] == CU_POINTER_ATTRIBUTE_MEMORY_TYPE)
      *(unsigned *)out_values[i] = a->is_pinned ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
    else if (names[i] == CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL)
      *(int *)out_values[i] = a->context->gpu;
    else if (names[i] == CU_POINTER_ATTRIBUTE_RANGE_START_ADDR)
      *(CUdeviceptr *)out_values[i] = (uintptr_t)a->data;
    else if (names[i] == CU_POINTER_ATTRIBUTE_RANGE_SIZE)
      *(size_t *)out_values[i] = a->bytes;
    else
      return CUDA_ERROR_NOT_SUPPORTED;
  return CUDA_SUCCESS;
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  MOCK_CALL(MOCK_CONTEXT);
  return start_copy(&(CUDA_MEMCPY2D){.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
                                     .srcDevice = from,
                                     .srcPitch = bytes,
                                     .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
                                     .dstDevice = to,
                                     .dstPitch = bytes,
                                     .WidthInBytes = bytes,
                                     .Height = 1},
                    stream);
}

CUresult cuMemcpy2DAsync(const CUDA_MEMCPY2D *copy, CUstream stream) {
  MOCK_CALL(MOCK_CONTEXT);
  if (copy->srcMemoryType != CU_MEMORYTYPE_UNIFIED || copy->dstMemoryType != CU_MEMORYTYPE_UNIFIED)
    return CUDA_ERROR_NOT_SUPPORTED;
  return start_copy(copy, stream);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
