/* A buffered tool: prints each kernel's device time from a thread of its own, off the program's path.
 *
 *   cc -shared -fPIC kernel_log.c $(pkg-config --cflags --libs pitot) -o kernel_log.so
 *   PITOT_TOOLS=./kernel_log.so ./app
 */
#include <inttypes.h>
#include <stdio.h>

#include <pitot/tool.h>

static void on_batch(const pitot_record *const *records, size_t count, void *user)
{
    (void)user;
    for (size_t i = 0; i < count; i++) {
        const pitot_command_details *command = &records[i]->command;
        if (records[i]->state == PITOT_STATE_DONE)
            fprintf(stderr, "%s ran for %" PRIu64 " ns on %s\n", records[i]->name,
                    command->times.end_ns - command->times.start_ns, command->device->name);
    }
}

pitot_status pitot_tool_initialize(pitot_tool *tool)
{
    const pitot_buffer_options buffering = {.size = sizeof buffering, .on_batch = on_batch, .flush_interval_ms = 100};
    pitot_context_options options = {.size = sizeof options, .kinds = PITOT_KIND_DISPATCH};
    pitot_context *context;
    pitot_status status = pitot_buffer_create(tool, &buffering, &options.buffer);
    if (status == PITOT_OK)
        status = pitot_context_create(tool, &options, &context);
    return status == PITOT_OK ? pitot_context_start(context) : status;
}
