/* While counters are wanted, the commands of CPU devices take turns, since they share the threads that are counted.
 *
 * Each waits for one more event, its gate. The oldest that is ready has its gate opened once the one before has ended.
 * Ready means that it will run without more help from the program. That holds for every command unless a user event is
 * unset, and then an empty kernel in front of it finds out. If a command still keeps another queue waiting for five
 * seconds, as one that polls for its results would, the turns go on without it. What it overlaps has unknown counts.
 * If the oldest turn stays as long while callbacks of the program run, every gate is opened until they have returned.
 */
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
 * there is no memory. `sample` may be NULL. */
struct serialized_command *serializer_prepare(struct counted_device *device, struct queue *queue,
                                              cl_command_queue handle, const pitot_sample *sample,
                                              struct wait_list *waits);

/* Call it right after the enqueue. With no event the command was refused, and the turn is freed. */
void serializer_enqueued(struct serialized_command *turn, cl_event event);

/* Fills in the sample, and releases the turn. Call it while the command's event is still held. */
void serializer_end(struct serialized_command *turn);

/* The program's callback for an event may run on a thread that is counted, so the event's turn lasts until that has
 * returned. The first gives NULL if the event has no turn. */
struct serialized_command *serializer_hold(cl_event event);
void serializer_release(struct serialized_command *turn);

/* Call these around every callback of the program's that the runtime may run on its own threads, with what was held for
 * it or NULL. On a thread that is not counted, the first releases that at once. It gives what is left for the second.
 */
struct serialized_command *serializer_enter_callback(struct serialized_command *held);
void serializer_leave_callback(struct serialized_command *held);

/* Whether any command has been given a turn. */
bool serializer_has_begun(void);

/* The program has made a user event (+1), or set one (-1). */
void serializer_note_user_events(int change);

#endif
