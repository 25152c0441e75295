/* Each thread's stacks of the tools' own ids. The stacks of all tools share one array. */
#include "core/threads.h"

pitot_status pitot_external_id_push(pitot_tool *tool, uint64_t id)
{
    if (!tool)
        return NULL_ARGUMENT();
    struct thread *thread = thread_get();
    if (!thread)
        return FAILURE(PITOT_ERROR_MEMORY, "no memory for a thread's state");
    if (thread->external_count == MAX_EXTERNAL_IDS)
        return FAILURE(PITOT_ERROR_LIMIT, "this thread already has %d external ids", MAX_EXTERNAL_IDS);
    thread->external_pushes[thread->external_count].tool = tool->index;
    thread->external_pushes[thread->external_count++].covered = thread->external_tops[tool->index];
    thread->external_tops[tool->index] = id;
    return PITOT_OK;
}

pitot_status pitot_external_id_pop(pitot_tool *tool, uint64_t *id)
{
    if (!tool)
        return NULL_ARGUMENT();
    struct thread *thread = own_thread;
    uint32_t after = thread ? thread->external_count : 0;
    while (after > 0 && thread->external_pushes[after - 1].tool != tool->index)
        after--;
    if (after == 0)
        return FAILURE(PITOT_ERROR_STATE, "this tool has pushed no external id on this thread");

    if (id)
        *id = thread->external_tops[tool->index];
    thread->external_tops[tool->index] = thread->external_pushes[after - 1].covered;
    for (; after < thread->external_count; after++)
        thread->external_pushes[after - 1] = thread->external_pushes[after];
    thread->external_count--;
    return PITOT_OK;
}
