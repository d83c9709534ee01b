/* What the leader tells a worker, and what that answers. All ranks are one build, so the structs
 * travel as they lie. */
#ifndef QV_QRUN_RANKS_ORDERS_H
#define QV_QRUN_RANKS_ORDERS_H

#include "base/parcel.h"
#include "ranks/team.h"
#include "run/chunk.h"

typedef enum qv_order_kind {
  QV_ORDER_PLAN,    /* the program and the request follow; all ranks then plan */
  QV_ORDER_PREPARE, /* all ranks then make room for chunks */
  QV_ORDER_PRINT,   /* the result's shape follows; answers then bring their rows as text */
  QV_ORDER_ROWS,    /* the inputs and the states follow; answered unless the ranks share each row */
  QV_ORDER_END,     /* answered with the rank's report */
} qv_order_kind;

typedef struct qv_plan_order {
  size_t program_bytes, request_bytes;
  uint64_t rows;
  qv_device device;
  uint64_t memory_limit;
} qv_plan_order;

typedef struct qv_prepare_order {
  qv_row_layout layout;
  uint64_t rows;
  size_t chunk_rows; /* the most */
  uint64_t workspace_bytes;
} qv_prepare_order;

typedef struct qv_print_order {
  size_t shape_bytes;
  qv_format format;
} qv_print_order;

typedef struct qv_rows_order {
  uint64_t first;
  size_t rows;
  size_t state_bytes; /* a state that all rows share comes only once */
} qv_rows_order;

typedef struct qv_order {
  qv_order_kind kind;
  union {
    qv_plan_order plan;
    qv_prepare_order prepare;
    qv_print_order print;
    qv_rows_order rows;
  };
} qv_order;

/* The values, the derivatives and the text follow, or else a qv_status_parcel. */
typedef struct qv_answer {
  bool has_failed;
  double seconds, error_estimate;
  size_t text_bytes;
} qv_answer;

/* Sends every worker the order, and after it these bytes; their peers are ignored. */
void qv_order_all(const qv_team *team, const qv_order *order, const qv_message *attached,
                  size_t count);

/* Sends a chunk's inputs to one worker, or with QV_ANY_RANK to all. */
void qv_order_rows(const qv_team *team, uint32_t worker, const qv_chunk *chunk, bool is_first);

/* A worker's side of that, after it has the order. */
qv_chunk qv_take_rows(const qv_team *team, const qv_rows_order *order, const qv_chunk_room *room);

/* It takes the status. */
void qv_answer_rows(const qv_team *team, const qv_chunk *chunk, qv_status status, double seconds,
                    const char *text, size_t text_bytes);

/* Receives a worker's results into the chunk that it was given, or returns its failure. */
QV_MUST_USE qv_status qv_take_answer(const qv_team *team, uint32_t worker, qv_chunk *chunk,
                                     double *out_seconds);

#endif
