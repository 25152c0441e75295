/* An OpenCL program that is its own buffered tool, and flushes while a kernel cannot start. */
#include <stdatomic.h>

#include <pitot/tool.h>

#include "rig.h"

static pitot_buffer *buffer;
static atomic_size_t delivered;

static void on_batch(const pitot_record *const *records, size_t count, void *user)
{
    (void)records;
    (void)user;
    delivered += count;
}

pitot_status pitot_tool_initialize(pitot_tool *tool)
{
    const pitot_buffer_options buffering = {.size = sizeof buffering, .on_batch = on_batch};
    CHECK(pitot_buffer_create(tool, &buffering, &buffer) == PITOT_OK);
    const pitot_context_options options = {.size = sizeof options, .kinds = PITOT_KIND_DISPATCH, .buffer = buffer};
    pitot_context *context;
    CHECK(pitot_context_create(tool, &options, &context) == PITOT_OK);
    return pitot_context_start(context);
}

static void flush_behind_a_user_event(void)
{
    struct rig rig = rig_open();
    cl_event gate = clCreateUserEvent(rig.context, NULL);
    OK(clEnqueueTask(rig.queue, rig_kernel(&rig, "add"), 1, &gate, NULL));
    CHECK(pitot_buffer_flush(buffer) == PITOT_OK && delivered == 0);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clFinish(rig.queue));
    CHECK(pitot_buffer_flush(buffer) == PITOT_OK && delivered == 1);
}

const struct scenario scenarios[] = {SCENARIO(flush_behind_a_user_event), {0}};
