/* The program's callbacks. */
#include "adapters/opencl/callbacks.h"

#include <stdlib.h>
#include <sys/queue.h>

struct relay {
    LIST_ENTRY(relay) link;
    union {
        event_callback of_event;
        memory_callback of_memory;
        context_callback of_context;
    };
    void *user;
    struct serialized_command *serialized; /* or NULL */
    bool is_for_end;
    bool is_locked;
};

/* A runtime may never call one, and a leak checker must still find it. Guarded by the adapter's lock. */
static LIST_HEAD(, relay) pending;

/* NULL if there is no memory, and then the callback is set as it is. */
static struct relay *keep_relay(struct relay relay)
{
    struct relay *kept = malloc(sizeof *kept);
    if (!kept)
        return NULL;
    *kept = relay;
    opencl_lock();
    LIST_INSERT_HEAD(&pending, kept, link);
    opencl_unlock();
    return kept;
}

static struct relay take_relay(struct relay *kept)
{
    opencl_lock();
    LIST_REMOVE(kept, link);
    opencl_unlock();
    struct relay relay = *kept;
    free(kept);
    return relay;
}

static cl_int drop_if_refused(struct relay *relay, cl_int status)
{
    struct serialized_command *serialized = status == CL_SUCCESS ? NULL : take_relay(relay).serialized;
    if (serialized)
        serializer_release(serialized);
    return status;
}

/* The runtime may run the program's callback for an end before ours. */
static void CL_CALLBACK relay_event(cl_event event, cl_int status, void *kept)
{
    struct relay relay = take_relay(kept);
    completion_race_locked_events += relay.is_locked;
    if (relay.is_for_end)
        completion_race_settle(1, &event);
    struct serialized_command *held = serializer_enter_callback(relay.serialized);
    relay.of_event(event, status, relay.user);
    serializer_leave_callback(held);
    completion_race_locked_events -= relay.is_locked;
}

/* A user event never runs, and PoCL drops a callback for that state. Its relay would stay for good. */
static bool may_never_come(cl_event event, cl_int trigger)
{
    cl_command_type type = 0;
    if (trigger == CL_RUNNING)
        NEXT(clGetEventInfo)(event, CL_EVENT_COMMAND_TYPE, sizeof type, &type, NULL);
    return type == CL_COMMAND_USER;
}

cl_int event_set_callback(__typeof__(clSetEventCallback) *next, cl_event event, cl_int trigger, event_callback callback,
                          void *user)
{
    const struct relay wanted = {
        .of_event = callback, .user = user, .is_for_end = trigger == CL_COMPLETE, .is_locked = queue_locks(event)};
    bool is_needed = wanted.is_locked || !may_never_come(event, trigger) || serializer_has_begun();
    struct relay *relay = callback && is_needed ? keep_relay(wanted) : NULL;
    if (!relay)
        return next(event, trigger, callback, user);
    relay->serialized = wanted.is_for_end ? serializer_hold(event) : NULL;
    return drop_if_refused(relay, next(event, trigger, relay_event, relay));
}

static void CL_CALLBACK relay_memory(cl_mem memory, void *kept)
{
    struct relay relay = take_relay(kept);
    serializer_enter_callback(NULL);
    relay.of_memory(memory, relay.user);
    serializer_leave_callback(NULL);
}

cl_int memory_set_destructor(__typeof__(clSetMemObjectDestructorCallback) *next, cl_mem memory,
                             memory_callback callback, void *user)
{
    struct relay *relay = callback ? keep_relay((struct relay){.of_memory = callback, .user = user}) : NULL;
    return relay ? drop_if_refused(relay, next(memory, relay_memory, relay)) : next(memory, callback, user);
}

static void CL_CALLBACK relay_context(cl_context context, void *kept)
{
    struct relay relay = take_relay(kept);
    serializer_enter_callback(NULL);
    relay.of_context(context, relay.user);
    serializer_leave_callback(NULL);
}

cl_int context_set_destructor(__typeof__(clSetContextDestructorCallback) *next, cl_context context,
                              context_callback callback, void *user)
{
    struct relay *relay = callback ? keep_relay((struct relay){.of_context = callback, .user = user}) : NULL;
    return relay ? drop_if_refused(relay, next(context, relay_context, relay)) : next(context, callback, user);
}
