/* Contexts: who listens to what. */
#ifndef CORE_CONTEXTS_H
#define CORE_CONTEXTS_H

#include "core/state.h"

/* Gives a new runtime the listeners that it should have. Needs the core lock. */
void contexts_match_runtime(pitot_runtime *runtime);

#endif
