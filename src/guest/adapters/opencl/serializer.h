/* While counters are wanted, the commands of CPU devices run one at a time, since they share the threads that are
 * counted. Each waits for one more event, its start event, which is set when serial_order.h admits the command.
 *
 * Only a command that is ready is admitted: one that will run without more help from the program. That holds for all
 * unless a user event is unset, and then an empty kernel with the same dependencies finds out. */
#ifndef ADAPTERS_OPENCL_SERIALIZER_H
#define ADAPTERS_OPENCL_SERIALIZER_H

#include "adapters/opencl/counted_devices.h"
#include "adapters/opencl/queues.h"

struct serialized_command;

struct wait_list {
    cl_uint count;
    const cl_event *events;
};

/* Call it before the enqueue, which must not block, and which gets the changed list. NULL if the list is invalid or
 * there is no memory. `request` is NULL for a command that is not counted. */
struct serialized_command *serializer_prepare(struct counted_device *device, struct queue *queue,
                                              cl_command_queue handle, const pitot_sample *request,
                                              struct wait_list *waits);

/* Call it right after the enqueue. With no event the command was refused, and is freed. */
void serializer_enqueued(struct serialized_command *command, cl_event event);

/* Fills in the counts, and releases the command. Call it while its event is still held. */
void serializer_end(struct serialized_command *command);

/* The program's callback for an event may run on a thread that is counted, so the next command waits until that has
 * returned. The first gives NULL if the event's command is not serialized. */
struct serialized_command *serializer_hold(cl_event event);
void serializer_release(struct serialized_command *command);

/* Call these around every callback of the program's that the runtime may run on its own threads, with what was held for
 * it or NULL. On a thread that is not counted, the first releases that at once. It gives what is left for the second.
 */
struct serialized_command *serializer_enter_callback(struct serialized_command *held);
void serializer_leave_callback(struct serialized_command *held);

/* Whether any command has been serialized. */
bool serializer_has_begun(void);

/* The program has made a user event (+1), or set one (-1). */
void serializer_note_user_events(int change);

#endif
