/* Finds transfers whose destination holds their bytes already. */
#include "adapters/opencl/redundancy.h"

#include <stdlib.h>
#include <string.h>

#include "base/map.h"

enum {
    REMEMBERED_TRANSFERS = 1 << 16,
    MAX_COMPARED_CHECKS = 1024,
    HASH_LANES = 8,
    MAX_ADDED_COMMANDS = 4,
};

/* About a part of a buffer, and the host's side of a transfer. */
enum fact {
    HAD_THE_BYTES,
    WAS_READ_THERE,
    WAS_READ_THERE_UNSEEN, /* by a read that did not block, so its bytes were not hashed */
};

enum side {
    BUFFERS_SIDE,
    HOSTS_SIDE,
};

struct check {
    struct check *next; /* among those in flight */
    struct check **link;
    struct transfer transfer;
    uint64_t era;
    bool is_spoiled; /* it is out of order, or the host's memory may have changed while it was in flight */
    cl_event added[MAX_ADDED_COMMANDS]; /* which fill `before`. PoCL aborts if one fails whose event nobody holds */
    cl_uint added_count;
    bool has_before;
    char before[]; /* the destination if the transfer blocks, and else the buffer's side and then the host's */
};

bool redundancy_is_sought;

/* The adapter's lock guards these. */
static struct map serials; /* by handle, since a handle comes back for a new buffer */
static uintptr_t last_serial;
static uint64_t *remembered; /* hashes of transfers; a newer one may push out an older */
static struct check *in_flight;
static uint64_t era; /* a new one spoils all that are in flight */

__attribute__((constructor)) static void read_setting(void)
{
    if (getenv(SETTING_HASH_COPIES))
        remembered = calloc(REMEMBERED_TRANSFERS, sizeof *remembered);
    redundancy_is_sought = remembered != NULL;
}

/* A collision costs only a needless comparison, so this need not be a good hash. */
static uint64_t hash_quickly(const char *bytes, size_t size)
{
    uint64_t lanes[HASH_LANES] = {hash_bytes(bytes + size / sizeof lanes * sizeof lanes, size % sizeof lanes)};
    for (size_t i = 0; i + sizeof lanes <= size; i += sizeof lanes) {
        uint64_t words[HASH_LANES];
        memcpy(words, bytes + i, sizeof words);
        for (size_t lane = 0; lane < HASH_LANES; lane++)
            lanes[lane] += (lanes[lane] >> 29 ^ lanes[lane] << 3) + words[lane];
    }
    return hash_bytes(lanes, sizeof lanes);
}

/* Looks up what is known of a part of a buffer, and notes it if `notes`. */
static bool recall(const struct transfer *transfer, enum fact fact, bool notes)
{
    uint64_t words[] = {fact == HAD_THE_BYTES ? hash_quickly(transfer->host, transfer->bytes)
                                              : (uintptr_t)transfer->host,
                        fact, transfer->offset, transfer->bytes, 0};
    opencl_lock();
    words[COUNT_OF(words) - 1] = (uintptr_t)map_get(&serials, (uintptr_t)transfer->buffer);
    uint64_t key = hash_bytes(words, sizeof words);
    uint64_t *pair = &remembered[(key ^ key >> 32) % (REMEMBERED_TRANSFERS / 2) * 2];
    bool is_known = pair[0] == key || pair[1] == key;
    if (!is_known && notes) {
        pair[1] = pair[0];
        pair[0] = key;
    }
    opencl_unlock();
    return is_known;
}

static bool remember(const struct transfer *transfer, enum fact fact)
{
    return recall(transfer, fact, true);
}

static bool may_repeat(const struct transfer *transfer)
{
    if (transfer->is_write)
        return remember(transfer, HAD_THE_BYTES) || recall(transfer, WAS_READ_THERE_UNSEEN, false);
    if (!transfer->blocks)
        remember(transfer, WAS_READ_THERE_UNSEEN);
    return remember(transfer, WAS_READ_THERE);
}

void redundancy_note_buffer(cl_mem buffer, size_t bytes, const void *host)
{
    opencl_lock();
    (void)map_put(&serials, (uintptr_t)buffer, (void *)++last_serial);
    opencl_unlock();
    if (buffer && host)
        remember(&(struct transfer){.buffer = buffer, .bytes = bytes, .host = host}, HAD_THE_BYTES);
}

static cl_mem_flags flags_of(cl_mem buffer)
{
    cl_mem_flags flags = 0;
    NEXT(clGetMemObjectInfo)(buffer, CL_MEM_FLAGS, sizeof flags, &flags, NULL);
    return flags;
}

/* The runtime would refuse any other, perhaps without reading the host's memory. */
static bool is_valid(const struct transfer *transfer)
{
    cl_mem_flags bars = CL_MEM_HOST_NO_ACCESS | (transfer->is_write ? CL_MEM_HOST_READ_ONLY : CL_MEM_HOST_WRITE_ONLY);
    size_t size = 0;
    NEXT(clGetMemObjectInfo)(transfer->buffer, CL_MEM_SIZE, sizeof size, &size, NULL);
    return transfer->host && transfer->bytes && transfer->offset <= size &&
           transfer->bytes <= size - transfer->offset && !(flags_of(transfer->buffer) & bars);
}

static bool conflict(const struct transfer *one, const struct transfer *other)
{
    return !(one->is_write && other->is_write) && (uintptr_t)one->host < (uintptr_t)other->host + other->bytes &&
           (uintptr_t)other->host < (uintptr_t)one->host + one->bytes;
}

static bool take_off(struct check *check)
{
    opencl_lock();
    check->era = era;
    struct check *other = in_flight;
    for (size_t i = 0; other && i < MAX_COMPARED_CHECKS; i++, other = other->next) {
        if (conflict(&check->transfer, &other->transfer))
            check->is_spoiled = other->is_spoiled = true;
    }
    era += other != NULL;
    bool is_sound = !check->is_spoiled && !other;
    check->link = &in_flight;
    if ((check->next = in_flight))
        in_flight->link = &check->next;
    in_flight = check;
    opencl_unlock();
    return is_sound;
}

static bool land(struct check *check)
{
    opencl_lock();
    if ((*check->link = check->next))
        check->next->link = check->link;
    bool is_sound = !check->is_spoiled && check->era == era;
    opencl_unlock();
    return is_sound;
}

static size_t bytes_before(const struct transfer *transfer)
{
    return transfer->blocks ? transfer->bytes : 2 * transfer->bytes;
}

/* Where the next added command's event goes. */
static cl_event *next_added(struct check *check)
{
    return &check->added[check->added_count];
}

static bool count_added(struct check *check, cl_int status)
{
    check->added_count += status == CL_SUCCESS;
    return status == CL_SUCCESS;
}

static bool add_read(struct check *check, cl_mem buffer, size_t offset, char *into)
{
    const struct transfer *transfer = &check->transfer;
    return count_added(check,
                       NEXT(clEnqueueReadBuffer)(transfer->queue, buffer, CL_FALSE, offset, transfer->bytes, into,
                                                 transfer->wait_count, transfer->waits, next_added(check)));
}

static bool add_staging(struct check *check, enum side side, cl_mem stage)
{
    const struct transfer *transfer = &check->transfer;
    if (side == HOSTS_SIDE)
        return count_added(check, NEXT(clEnqueueWriteBuffer)(transfer->queue, stage, CL_FALSE, 0, transfer->bytes,
                                                             transfer->host, transfer->wait_count, transfer->waits,
                                                             next_added(check)));
    return count_added(check, NEXT(clEnqueueCopyBuffer)(transfer->queue, transfer->buffer, stage, transfer->offset, 0,
                                                        transfer->bytes, transfer->wait_count, transfer->waits,
                                                        next_added(check)));
}

/* Has the queue fetch one side just ahead of the transfer, through a buffer of ours if it cannot be read directly. */
static bool fetch(struct check *check, enum side side, char *into)
{
    const struct transfer *transfer = &check->transfer;
    if (side == BUFFERS_SIDE && !(flags_of(transfer->buffer) & CL_MEM_HOST_WRITE_ONLY))
        return add_read(check, transfer->buffer, transfer->offset, into);
    cl_context context = NULL;
    NEXT(clGetMemObjectInfo)(transfer->buffer, CL_MEM_CONTEXT, sizeof(cl_context), &context, NULL);
    cl_mem stage = NEXT(clCreateBuffer)(context, 0, transfer->bytes, NULL, NULL);
    if (!stage)
        return false;
    bool is_enqueued = add_staging(check, side, stage) && add_read(check, stage, 0, into);
    NEXT(clReleaseMemObject)(stage);
    return is_enqueued;
}

static bool take_before(struct check *check)
{
    const struct transfer *transfer = &check->transfer;
    if (!transfer->blocks)
        return fetch(check, BUFFERS_SIDE, check->before) && fetch(check, HOSTS_SIDE, check->before + transfer->bytes);
    if (transfer->is_write)
        return fetch(check, BUFFERS_SIDE, check->before);
    memcpy(check->before, transfer->host, transfer->bytes);
    return true;
}

struct check *check_begin(const struct transfer *transfer)
{
    if (!is_valid(transfer))
        return NULL;
    cl_command_queue_properties properties = 0;
    NEXT(clGetCommandQueueInfo)(transfer->queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties, NULL);
    bool is_in_order = !(properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    bool repeats = is_in_order && may_repeat(transfer);
    if (!repeats && transfer->is_write)
        return NULL;
    struct check *check = malloc(sizeof *check + (repeats ? bytes_before(transfer) : 0));
    if (!check)
        return NULL;
    *check = (struct check){.transfer = *transfer, .is_spoiled = !is_in_order};
    if (take_off(check) && repeats)
        check->has_before = take_before(check);
    return check;
}

static bool added_are_complete(const struct check *check)
{
    cl_int status = CL_COMPLETE;
    for (cl_uint i = 0; i < check->added_count && status == CL_COMPLETE; i++)
        NEXT(clGetEventInfo)(check->added[i], CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
    return status == CL_COMPLETE;
}

struct check *check_on_return(struct check *check, pitot_span span)
{
    if (!check->transfer.blocks)
        return check;
    if (added_are_complete(check)) {
        check_end(check, span);
        return NULL;
    }
    opencl_lock();
    check->is_spoiled = true;
    opencl_unlock();
    return check;
}

static bool changed_nothing(const struct check *check)
{
    const struct transfer *transfer = &check->transfer;
    const void *other = transfer->blocks ? transfer->host : check->before + transfer->bytes;
    return memcmp(check->before, other, transfer->bytes) == 0;
}

void check_end(struct check *check, pitot_span span)
{
    const struct transfer *transfer = &check->transfer;
    bool is_sound = land(check) && span;
    /* A read may yet write to it, or have its event used by a runtime that is failing it. */
    if (!added_are_complete(check))
        return;
    if (is_sound && check->has_before && changed_nothing(check))
        (void)pitot_span_note_redundant(span);
    if (is_sound && transfer->blocks && !transfer->is_write)
        remember(transfer, HAD_THE_BYTES);
    for (cl_uint i = 0; i < check->added_count; i++)
        NEXT(clReleaseEvent)(check->added[i]);
    free(check);
}
