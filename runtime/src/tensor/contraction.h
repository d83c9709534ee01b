/* A plan to contract one tensor network, pair by pair. It is pure data, and the same for every
 * device. Every index has two values, and may lie on any number of tensors. */
#ifndef QV_TENSOR_CONTRACTION_H
#define QV_TENSOR_CONTRACTION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Of the indices of a tensor that are not sliced, and of those that are. */
enum { QV_TENSOR_MAX_WIDTH = 40, QV_TENSOR_MAX_SLICED = 48 };

/* The indices below a contraction's `sliced_count` are sliced: in slice s, index i has the value of
 * bit i of s. The others are summed where a step drops them. */
typedef uint32_t qv_index;

typedef struct qv_tensor {
  /* Distinct. A leaf lists its sliced ones too, and the first is the least significant bit of an
   * entry's number. A step's result lists no sliced one, in ascending order, and its layout is for
   * the contractor to choose. */
  const qv_index *indices;
  uint32_t rank;
  /* It, or a leaf below it, differs from row to row: it has the row as one more index. */
  bool varies;
  /* Bit i: index i is sliced, and lies on it or on a leaf below it. With none, and without
   * `varies`, it is the same for all slices and rows. */
  uint64_t slices;
  /* A leaf's 2^rank entries start here, in the row's table if it varies and else among the
   * constants. Leaves share entries. */
  size_t first_entry;
  /* A step's operands, which come before it. An index of both that the result lacks is summed, and
   * one of both that it has is a batch index. One of a single operand is always in the result. */
  uint32_t left, right;
} qv_tensor;

/* A tree: each tensor but the last is the operand of one step. There is at least one step, and
 * they are in an order that keeps few large tensors alive. The answer is the last tensor, summed
 * over the slices. */
typedef struct qv_contraction {
  const qv_tensor *tensors; /* the leaves, and then the steps */
  uint32_t leaf_count, tensor_count;
  uint32_t index_count, sliced_count;
  /* The last tensor's indices in the answer's order, the least significant first. */
  const qv_index *outputs;
  uint32_t output_count;
} qv_contraction;

#endif
