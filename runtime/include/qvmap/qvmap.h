/* The whole public interface of libqvmap. */
#ifndef QVMAP_QVMAP_H
#define QVMAP_QVMAP_H

#include "qvmap/codec.h"
#include "qvmap/communicator.h"
#include "qvmap/context.h"
#include "qvmap/device.h"
#include "qvmap/embedded.h"
#include "qvmap/executable.h"
#include "qvmap/gate.h"
#include "qvmap/jit.h"
#include "qvmap/memory.h"
#include "qvmap/observable.h"
#include "qvmap/operator.h"
#include "qvmap/pauli_sum.h"
#include "qvmap/profile.h"
#include "qvmap/program.h"
#include "qvmap/program_format.h"
#include "qvmap/request.h"
#include "qvmap/status.h"
#include "qvmap/stream.h"
#include "qvmap/tape.h"
#include "qvmap/trace.h"
#include "qvmap/view.h"

#endif
