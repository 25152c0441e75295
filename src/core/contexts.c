/* Contexts: who listens to what. Filters are settled when a context or a runtime appears, never for each record. */
#include "core/contexts.h"

#include "base/text.h"

static audience context_bit(const pitot_context *context)
{
    return (audience)1 << (context - core.contexts);
}

static void match(const pitot_context *context, pitot_runtime *runtime)
{
    if (context->runtimes && !list_has_name(context->runtimes, runtime->description.name))
        return;
    for (unsigned kind = 0; kind < KIND_COUNT; kind++) {
        if (context->kinds & 1U << kind)
            atomic_fetch_or(&runtime->listeners[kind], context_bit(context));
    }
    for (size_t i = 0; i < runtime->operation_count && (context->kinds & PITOT_KIND_CALL); i++)
        atomic_fetch_or(&runtime->operations[i].listeners, context_bit(context));
}

void contexts_match_runtime(pitot_runtime *runtime)
{
    for (size_t i = 0; i < core.context_count; i++)
        match(&core.contexts[i], runtime);
}

static bool accept_begin(const pitot_record *record, void *user)
{
    (void)record;
    (void)user;
    return true;
}

static void ignore_end(const pitot_record *record, void *user)
{
    (void)record;
    (void)user;
}

/* Needs the core lock. */
static pitot_status add_context(pitot_tool *tool, const pitot_context_options *options, pitot_context **added)
{
    if (core.context_count == PITOT_MAX_CONTEXTS)
        return FAILURE(PITOT_ERROR_LIMIT, "a process can have at most %d contexts", PITOT_MAX_CONTEXTS);
    const struct symbol *runtimes = options->runtimes ? core_intern(options->runtimes) : NULL;
    if (options->runtimes && !runtimes)
        return FAILURE(PITOT_ERROR_MEMORY, "no memory for a context");

    pitot_context *context = &core.contexts[core.context_count++];
    *context = (pitot_context){
        .on_begin = options->on_begin ? options->on_begin : accept_begin,
        .on_end = options->on_end ? options->on_end : ignore_end,
        .user = options->user,
        .tool = tool,
        .kinds = options->kinds,
        .runtimes = runtimes ? runtimes->text : NULL,
    };
    atomic_fetch_or(&tool->contexts, context_bit(context));
    if (options->reentrant)
        atomic_fetch_or(&core.reentrant, context_bit(context));
    for (pitot_runtime *runtime = core.runtimes; runtime; runtime = runtime->next)
        match(context, runtime);
    *added = context;
    return PITOT_OK;
}

pitot_status pitot_context_create(pitot_tool *tool, const pitot_context_options *options, pitot_context **context)
{
    if (!tool || !context)
        return NULL_ARGUMENT();
    *context = NULL;
    pitot_context_options own;
    pitot_status status = options_copy(&own, sizeof own, options, __func__);
    if (status != PITOT_OK)
        return status;
    if (!own.kinds)
        return FAILURE(PITOT_ERROR_ARGUMENT, "a context needs at least one kind of record");
    if (own.kinds >> KIND_COUNT)
        return FAILURE(PITOT_ERROR_UNSUPPORTED, "the kinds %#x need a newer libpitot", own.kinds);

    pthread_mutex_lock(&core.lock);
    status = add_context(tool, &own, context);
    pthread_mutex_unlock(&core.lock);
    return status;
}

pitot_status pitot_context_start(pitot_context *context)
{
    if (!context)
        return NULL_ARGUMENT();
    if (atomic_load(&context->tool->has_failed))
        return FAILURE(PITOT_ERROR_STATE, "the tool of this context failed to start");
    atomic_fetch_or(&core.started, context_bit(context));
    return PITOT_OK;
}
