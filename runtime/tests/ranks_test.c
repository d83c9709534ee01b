/* What ranks send each other: verdicts and requests. */
#include "base/error.h"
#include "format/request_records.h"
#include "program/request.h"
#include "support.h"
#include "thread_ranks.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_RANKS = 7 };

typedef struct vote {
  unsigned failing; /* a bit for each rank */
  qv_status agreed[MAX_RANKS];
} vote;

static void cast(const qv_communicator *communicator, void *user) {
  vote *v = user;
  uint32_t rank = communicator->rank;
  qv_status own = QV_OK;
  if (v->failing >> rank & 1)
    own = qv_status_locate(qv_status_create(QV_CODE_DEVICE, "from %u", rank),
                           (qv_location){"a.qasm", rank + 1, 2}, rank);
  v->agreed[rank] = qv_communicator_agree(communicator, own);
}

START_TEST(every_rank_gets_the_failure_of_the_lowest_that_has_one) {
  uint32_t size = (uint32_t)_i;
  for (uint32_t first = 0; first <= size; first++) {
    vote v = {.failing = (5U << first) & ((1U << size) - 1)};
    (void)run_on_thread_ranks(size, cast, &v);
    char words[] = {'f', 'r', 'o', 'm', ' ', (char)('0' + first), '\0'};
    for (uint32_t rank = 0; rank < size; rank++) {
      qv_status agreed = v.agreed[rank];
      CHECK((agreed == QV_OK) == (first == size), "rank %u of %u disagrees", rank, size);
      if (agreed == QV_OK) continue;
      qv_location place = qv_status_location(agreed);
      CHECK(qv_status_row(agreed) == first && place.line == first + 1 && place.column == 2 &&
                strcmp(place.file, "a.qasm") == 0,
            "the place is lost");
      CHECK_FAILS(agreed, QV_CODE_DEVICE, words);
    }
  }
}
END_TEST

START_TEST(a_context_refuses_a_rank_that_cannot_be) {
  qv_context *context;
  qv_context_options options = {.communicator = &(qv_communicator){.rank = 2, .size = 2}};
  CHECK_FAILS(qv_context_create(&options, &context), QV_CODE_INVALID_ARGUMENT, "has no rank 2");
  options.communicator = &(qv_communicator){.size = 2};
  CHECK_FAILS(qv_context_create(&options, &context), QV_CODE_INVALID_ARGUMENT, "lacks a function");
  options.communicator = &(qv_communicator){.size = 2, .reserved[1] = 1};
  CHECK_FAILS(qv_context_create(&options, &context), QV_CODE_UNSUPPORTED, "reserved[1] is not 0");
  options = (qv_context_options){.local_rank = 1};
  CHECK_FAILS(qv_context_create(&options, &context), QV_CODE_INVALID_ARGUMENT, "no local rank 1");
}
END_TEST

static qv_request *send(const qv_request *request) {
  uint8_t bytes[512];
  qv_sink sink = {.data = bytes, .capacity = sizeof bytes};
  qv_put_request(&sink, request);
  qv_request *copy;
  CHECK_FAILS(qv_read_request(bytes, sink.size - 1, &copy), QV_CODE_INVALID_ARGUMENT, "request");
  qv_request_destroy(copy);
  CHECK_OK(qv_read_request(bytes, sink.size, &copy));
  return copy;
}

START_TEST(a_request_arrives_with_its_method_and_its_amplitudes) {
  const bool bits[] = {true, false, false, false, true, true};
  qv_request *request;
  CHECK_OK(qv_request_create(&request));
  CHECK_OK(qv_request_set_method(request, QV_METHOD_TENSOR));
  CHECK_OK(qv_request_set_compression(request, 0.25));
  CHECK_OK(qv_request_set_search_time(request, 3));
  CHECK_OK(qv_request_set_part(request, 5, 8));
  CHECK_OK(qv_request_add_amplitude(request, bits, 3));
  CHECK_OK(qv_request_add_amplitude(request, bits + 3, 3));
  qv_request *copy = send(request);
  qv_approach got = copy->approach;
  ck_assert(got.method == QV_METHOD_TENSOR && got.compression == 0.25 && got.search_seconds == 3 &&
            got.part == 5 && got.part_bits == 3);
  ck_assert(copy->picks_amplitudes && copy->outcome_count == 2 && copy->outcome_width == 3 &&
            copy->results.count == 1 && copy->results.data[0].kind == QV_RESULT_STATE);
  ck_assert_mem_eq(copy->outcome_bits.data, bits, sizeof bits);
  qv_request_destroy(copy);
  qv_request_destroy(request);
}
END_TEST

void test_register(TCase *tests) {
  tcase_add_loop_test(tests, every_rank_gets_the_failure_of_the_lowest_that_has_one, 1,
                      MAX_RANKS + 1);
  tcase_add_test(tests, a_context_refuses_a_rank_that_cannot_be);
  tcase_add_test(tests, a_request_arrives_with_its_method_and_its_amplitudes);
}
