/* The raw counters and properties of Pitot's own adapters. */
#include "runtimes/known_counters.h"

#include "support/messages.h"

void known_counters_add(struct known_counters *known, const char *name, struct counter_note note,
                        const char *unavailable)
{
    must(array_push(&known->inputs, (struct input){.name = name, .shape = SINGLE_VALUE, .unavailable = unavailable}) &&
         array_push(&known->notes, note));
}

void known_counters_free(struct known_counters *known)
{
    array_free(&known->inputs);
    array_free(&known->notes);
}
