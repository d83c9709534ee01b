#include "base/error.h"
#include "tensor/planner.h"

static uint32_t whole_width(const qv_search *search) {
  uint32_t width = 0;
  for (size_t i = 0; i < search->puzzles.count; i++)
    width = QV_MAX(width, search->puzzles.data[i].whole_width);
  return width;
}

qv_status qv_refuse_width(const qv_tensor_planner *planner) {
  const qv_search *search = &planner->search;
  uint32_t width = whole_width(search);
  double products = 0;
  bool is_partial = false;
  for (size_t i = 0; i < search->puzzles.count; i++) {
    const qv_puzzle *puzzle = &search->puzzles.data[i];
    products += puzzle->uses * puzzle->best.products;
    is_partial |= puzzle->best.is_abandoned;
  }
  size_t size = 2 * qv_element_size(QV_RESULT_STATE, planner->base.request->precision);
  return qv_status_create(
      QV_CODE_UNSUPPORTED,
      "the tensor network is too wide: the best order found has a width of %u%s, with a tensor of "
      "%s, and takes %.3g multiply-adds a row, or about %s on one core",
      width, is_partial ? " or more" : "", qv_size_format(qv_two_to(width) * (double)size).text,
      4 * products, qv_duration_format(qv_search_cost(search) * QV_COST_SECONDS).text);
}

qv_status qv_refuse_slices(const qv_tensor_planner *planner) {
  return qv_status_create(
      QV_CODE_OUT_OF_MEMORY,
      "the tensor network has a width of %u, and the memory limit is %s; slices that are narrow "
      "enough would take over %s a row on one core",
      whole_width(&planner->search),
      qv_size_format((double)planner->limits->device.memory_limit).text,
      qv_duration_format(qv_search_cost(&planner->search) * QV_COST_SECONDS).text);
}
