/* An LTTng-UST tracepoint for a range. LTTng includes this file several times over. */
#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER pitot_bench
#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "range_tracepoint.h"

#if !defined(BENCH_RANGE_TRACEPOINT_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define BENCH_RANGE_TRACEPOINT_H

#include <lttng/tracepoint.h>

/* NOLINTBEGIN: the code is LTTng's */
LTTNG_UST_TRACEPOINT_EVENT(pitot_bench, range, LTTNG_UST_TP_ARGS(const char *, name, uint64_t, start),
                           LTTNG_UST_TP_FIELDS(lttng_ust_field_string(name, name)
                                                   lttng_ust_field_integer(uint64_t, start, start)))
/* NOLINTEND */

#endif

#include <lttng/tracepoint-event.h>
