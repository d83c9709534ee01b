/* The fuzzer of a framed format: any bytes are refused with a message, or hold a thing that is
 * stored and read again the same. */
#ifndef QV_FORMAT_TESTS_ROUND_TRIP_H
#define QV_FORMAT_TESTS_ROUND_TRIP_H

#include "format/bytes.h"

/* Each format's fuzzer defines it: reads the bytes, and puts what they hold into the sink. */
qv_status fuzz_rewrite(const uint8_t *data, size_t size, qv_sink *sink);

#endif
