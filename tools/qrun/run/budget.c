#include "run/budget.h"

static uint64_t round_down(uint64_t rows, uint64_t multiple) {
  return rows < multiple ? rows : rows - rows % multiple;
}

double qv_budget_result_bytes(const qv_executable *executable) {
  size_t count = qv_executable_describe(executable).result_count;
  double bytes = 0;
  for (size_t i = 0; i < count; i++)
    bytes += (double)qv_executable_result_columns(executable, i) *
             (double)qv_executable_result_element_size(executable, i);
  return bytes;
}

qv_budget qv_budget_share(uint64_t limit, const qv_executable_info *info, uint64_t row_bytes,
                          uint64_t rows) {
  if (limit < info->min_workspace_bytes || limit - info->min_workspace_bytes < row_bytes)
    return (qv_budget){0};
  /* How much a compressed state needs shows only as it runs, and its rows run one by one. */
  if (info->piece_qubits && info->is_compressed) return (qv_budget){1, false, limit - row_bytes, 0};
  uint64_t multiple = info->row_multiple ? info->row_multiple : 1;
  uint64_t target =
      info->device == QV_DEVICE_CUDA ? QV_GPU_CHUNK_TARGET_BYTES : QV_CHUNK_TARGET_BYTES;
  uint64_t wanted = target / row_bytes;
  if (wanted < multiple) wanted = multiple;

  /* If both cannot have what they want, both shrink alike: states in flight are of no use without
   * rows to put their results in. */
  double chunk_wish = (double)wanted * (double)row_bytes;
  double scale = (double)limit / (chunk_wish + (double)info->workspace_bytes);
  uint64_t chunk_rows = scale < 1 ? (uint64_t)((double)wanted * scale) : wanted;
  uint64_t most = (limit - info->min_workspace_bytes) / row_bytes;
  if (chunk_rows > most) chunk_rows = most;
  chunk_rows = rows <= chunk_rows ? rows : round_down(chunk_rows, multiple);
  if (chunk_rows == 0) chunk_rows = 1;
  uint64_t chunk_bytes = chunk_rows * row_bytes;
  uint64_t left = limit - chunk_bytes;
  bool has_spare = rows > chunk_rows && chunk_bytes <= 2 * target && left >= chunk_bytes &&
                   left - chunk_bytes >= info->workspace_bytes;
  return (qv_budget){chunk_rows, has_spare, has_spare ? left - chunk_bytes : left, 0};
}

static uint64_t smaller(uint64_t a, uint64_t b) { return a < b ? a : b; }
static uint64_t larger(uint64_t a, uint64_t b) { return a > b ? a : b; }

qv_budget qv_budget_deal(uint64_t limit, const qv_executable_info *info, uint64_t row_bytes,
                         uint64_t rows, uint32_t ranks) {
  uint64_t chunk_rows = qv_budget_share(limit, info, row_bytes, rows).chunk_rows;
  if (!chunk_rows) return (qv_budget){0};
  /* Two chunks for each rank, if the states leave room for them; a row for each, even if not. */
  uint64_t wanted = smaller(2 * chunk_rows * ranks, QV_WINDOW_TARGET_BYTES / row_bytes);
  uint64_t spare = (limit - smaller(limit, info->workspace_bytes)) / row_bytes;
  uint64_t needed = smaller(ranks, (limit - info->min_workspace_bytes) / row_bytes);
  uint64_t window = larger(chunk_rows, smaller(rows, larger(smaller(wanted, spare), needed)));
  return (qv_budget){chunk_rows, true, limit - window * row_bytes, window};
}
