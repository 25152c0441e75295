/* Translates CUPTI's activity records for the join. They are read by the structs of CUDA 12.0, which later versions
 * only extend. */
#include "adapters/cuda/records.h"

#include "adapters/correlation/names.h"
#include "adapters/cuda/devices.h"
#include "adapters/cuda/runtime.h"
#include "adapters/cuda/work.h"

/* What the latest record of a buffer had, since the next is most often alike. */
struct reading {
    bool may_be_unfinished;
    uint32_t context_id;
    uint32_t stream_id;
    pitot_device *device;
    uint32_t queue;
    const char *text;
    const pitot_name *name;
};

/* The members that every record of work has, each at a place of its own. */
struct common {
    uint32_t id;
    uint32_t device_id;
    uint32_t context_id;
    uint32_t stream_id;
    uint64_t start_ns;
    uint64_t end_ns;
};

#define COMMON(record)                                                                                     \
    ((struct common){(record)->correlationId, (record)->deviceId, (record)->contextId, (record)->streamId, \
                     (record)->start, (record)->end})

static ALWAYS_INLINE void report(struct reading *reading, struct common common, struct id_join_record *record)
{
    if (!reading->device || reading->context_id != common.context_id || reading->stream_id != common.stream_id) {
        reading->context_id = common.context_id;
        reading->stream_id = common.stream_id;
        reading->device = device_find(common.device_id);
        reading->queue = reading->device ? queue_find(reading->device, common.context_id, common.stream_id) : 0;
    }
    record->id = common.id;
    record->command.device = reading->device;
    record->command.queue = reading->queue;
    record->state = !common.end_ns && reading->may_be_unfinished ? PITOT_STATE_OPEN : PITOT_STATE_DONE;
    record->start_ns = common.start_ns;
    record->end_ns = common.end_ns;
    id_join_report(record);
}

static void report_copy(struct reading *reading, struct common common, pitot_direction direction, uint64_t bytes)
{
    report(reading, common, &(struct id_join_record){.command = {.direction = direction, .bytes = bytes}});
}

static void take_kernel(struct reading *reading, const CUpti_ActivityKernel9 *kernel)
{
    if (!reading->name || reading->text != kernel->name) {
        reading->text = kernel->name;
        reading->name = kernel_name(kernel->name);
    }
    const pitot_attribute shared = {"shared_bytes", PITOT_TYPE_SIGNED,
                                    .integer = (int64_t)kernel->staticSharedMemory + kernel->dynamicSharedMemory};
    struct id_join_record record = {.command.name = reading->name, .attributes = &shared, .attribute_count = 1};
    command_set_shape(&record.command,
                      (const uint32_t[]){(uint32_t)kernel->gridX, (uint32_t)kernel->gridY, (uint32_t)kernel->gridZ,
                                         (uint32_t)kernel->blockX, (uint32_t)kernel->blockY, (uint32_t)kernel->blockZ});
    if (reading->name)
        report(reading, COMMON(kernel), &record);
}

static void take_copy(struct reading *reading, const CUpti_ActivityMemcpy5 *copy)
{
    uint8_t kind = copy->copyKind;
    if (kind == CUPTI_ACTIVITY_MEMCPY_KIND_HTOH)
        id_join_withdraw(copy->correlationId);
    else if (kind == CUPTI_ACTIVITY_MEMCPY_KIND_HTOD || kind == CUPTI_ACTIVITY_MEMCPY_KIND_HTOA)
        report_copy(reading, COMMON(copy), PITOT_COPY_TO_DEVICE, copy->bytes);
    else if (kind == CUPTI_ACTIVITY_MEMCPY_KIND_DTOH || kind == CUPTI_ACTIVITY_MEMCPY_KIND_ATOH)
        report_copy(reading, COMMON(copy), PITOT_COPY_TO_HOST, copy->bytes);
    else
        report_copy(reading, COMMON(copy), PITOT_COPY_ON_DEVICE, copy->bytes);
}

static void take_peer_copy(struct reading *reading, const CUpti_ActivityMemcpyPtoP4 *copy)
{
    report_copy(reading, COMMON(copy), PITOT_COPY_ON_DEVICE, copy->bytes);
}

static void take_fill(struct reading *reading, const CUpti_ActivityMemset4 *fill)
{
    report_copy(reading, COMMON(fill), PITOT_COPY_FILL, fill->bytes);
}

static void take_device(const CUpti_ActivityDevice4 *device)
{
    if (device->isCudaVisible)
        device_add(device->id, device->name);
}

void records_take(uint8_t *buffer, size_t bytes, bool may_be_unfinished)
{
    struct reading reading = {.may_be_unfinished = may_be_unfinished};
    CUpti_Activity *record = NULL;
    CUptiResult result;
    while ((result = cupti.ActivityGetNextRecord(buffer, bytes, &record)) == CUPTI_SUCCESS) {
        CUpti_ActivityKind kind = record->kind;
        if (kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL || kind == CUPTI_ACTIVITY_KIND_KERNEL)
            take_kernel(&reading, (const void *)record);
        else if (kind == CUPTI_ACTIVITY_KIND_MEMCPY)
            take_copy(&reading, (const void *)record);
        else if (kind == CUPTI_ACTIVITY_KIND_MEMCPY2)
            take_peer_copy(&reading, (const void *)record);
        else if (kind == CUPTI_ACTIVITY_KIND_MEMSET)
            take_fill(&reading, (const void *)record);
        else if (kind == CUPTI_ACTIVITY_KIND_DEVICE)
            take_device((const void *)record);
    }
    if (result != CUPTI_ERROR_MAX_LIMIT_REACHED)
        cuda_warn("some kernels or copies are missing or of unknown outcome, because CUPTI could not read its own "
                  "records: %s",
                  cupti_result_name(result));
}
