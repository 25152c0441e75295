/* Finds transfers whose destination holds their bytes already. A hash of the host's bytes picks out those that repeat
 * an earlier one. Whether the destination had changed meanwhile is not guessed from kernels' arguments, but seen: a
 * write is compared with a read of the same bytes just before it, and a read with what the host had before.
 *
 * The host's memory is touched only during the program's call. A transfer that does not block may be over, and its
 * memory freed, before its callback comes, so the queue itself copies both sides just ahead of it. */
#ifndef ADAPTERS_OPENCL_REDUNDANCY_H
#define ADAPTERS_OPENCL_REDUNDANCY_H

#include "adapters/opencl/queues.h"

#define SETTING_HASH_COPIES "PITOT_RECORD_HASH_COPIES"

extern bool redundancy_is_sought;

struct transfer {
    cl_command_queue queue;
    cl_mem buffer;
    size_t offset;
    size_t bytes;
    const void *host;
    cl_uint wait_count;
    const cl_event *waits;
    bool is_write;
    bool blocks;
};

struct check;

/* Call it before the enqueue. NULL if there is no need to follow the transfer. */
struct check *check_begin(const struct transfer *transfer);

/* Call it when the command is over, before its span ends, or with a span of 0 if it did not run. Frees the check. */
void check_end(struct check *check, pitot_span span);

/* Call it when the enqueue has succeeded. A blocking one has handed the host's memory back, though on some drivers its
 * command is still to run. Gives the check if that must yet be ended, and else NULL. */
struct check *check_on_return(struct check *check, pitot_span span);

/* A new buffer, with what it was filled from or NULL. */
void redundancy_note_buffer(cl_mem buffer, size_t bytes, const void *host);

#endif
