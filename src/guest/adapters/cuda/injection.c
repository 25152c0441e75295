/* The adapter's way in, and CUPTI's one callback. Nothing in a callback calls CUDA, which CUPTI forbids. */
#include "adapters/cuda/injection.h"

#include <errno.h>
#include <stdatomic.h>

#include "adapters/cuda/activity.h"
#include "adapters/cuda/calls.h"
#include "adapters/cuda/devices.h"
#include "adapters/cuda/functions.h"
#include "base/private_api.h"

static void on_resource(CUpti_CallbackId id, const CUpti_ResourceData *data)
{
    if (id == CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED)
        calls_note_capture();
    else if (id == CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING)
        calls_note_context_end(data->context);
}

static void on_fatal_error(const CUpti_StateData *data)
{
    cuda_warn("CUPTI stopped with %s, and nothing of CUDA is traced from there on: %s",
              cupti_result_name(data->notification.result),
              data->notification.message ? data->notification.message : "it gave no reason");
}

static void CUPTIAPI on_callback(void *user, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data)
{
    (void)user;
    int saved_errno = errno;
    if (domain == CUPTI_CB_DOMAIN_RUNTIME_API)
        calls_take(id < COUNT_OF(runtime_functions) ? &runtime_functions[id] : NULL, data);
    else if (domain == CUPTI_CB_DOMAIN_DRIVER_API)
        calls_take(id < COUNT_OF(driver_functions) ? &driver_functions[id] : NULL, data);
    else if (domain == CUPTI_CB_DOMAIN_RESOURCE)
        on_resource(id, data);
    else if (domain == CUPTI_CB_DOMAIN_STATE && id == CUPTI_CBID_STATE_FATAL_ERROR)
        on_fatal_error(data);
    errno = saved_errno;
}

static void check(CUptiResult result, const char *what)
{
    if (result != CUPTI_SUCCESS)
        cuda_warn("CUPTI does not report %s: %s", what, cupti_result_name(result));
}

static void enable_callbacks(CUpti_SubscriberHandle subscriber)
{
    (void)cupti.EnableDomain(1, subscriber, CUPTI_CB_DOMAIN_STATE); /* the first of CUDA 12 have none */
    check(cupti.EnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED),
          "the capture of graphs");
    check(cupti.EnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING),
          "the end of a context");
    check(cupti.EnableDomain(1, subscriber, CUPTI_CB_DOMAIN_RUNTIME_API), "runtime calls");
    check(cupti.EnableDomain(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API), "driver calls");
}

static void start(void)
{
    struct message why;
    bool is_open = cupti_open(&why);
    const pitot_runtime_info info = {
        .size = sizeof info,
        .name = "cuda",
        .version = cupti.version,
        .operations = cuda_operations,
        .operation_count = cuda_operation_count,
        .handle = &cuda_runtime,
    };
    if (pitot_runtime_register(&info) != PITOT_OK)
        return;
    CUpti_SubscriberHandle subscriber;
    if (!is_open || !cupti_subscribe(&subscriber, on_callback, &why)) {
        cuda_warn("%s", why.text);
        return;
    }
    pitot_private_set_keys(NAMED_CUDA_QUEUE, stream_name_key);
    if (cupti_has_known_records(&why))
        activity_start();
    else
        cuda_warn("%s", why.text);
    enable_callbacks(subscriber);
}

int InitializeInjection(void)
{
    static atomic_bool has_begun;
    int saved_errno = errno;
    if (!atomic_exchange(&has_begun, true))
        start();
    errno = saved_errno;
    return 1;
}
