/* What runtimes say about themselves: their operations, devices and queues. */
#ifndef CORE_RUNTIMES_H
#define CORE_RUNTIMES_H

#include "core/state.h"

/* Checks the names and descriptions in `info`, and makes the lasting copy of them. */
pitot_status runtime_create(const pitot_runtime_info *info, pitot_runtime **runtime);

#endif
