/* Enters into the join what a call of the program launches, once, whichever of it and the driver calls inside it
 * tells most. */
#ifndef ADAPTERS_CUDA_LAUNCHES_H
#define ADAPTERS_CUDA_LAUNCHES_H

#include "adapters/cuda/functions.h"

/* Zeroed at the start of the program's call. */
struct launch_expectation {
    bool is_expected;
    bool is_described;
    uint32_t id;
};

/* At the entry of the program's call, and of each launching call inside it. */
void launch_expect(struct launch_expectation *launch, const struct function *function, const CUpti_CallbackData *data);

/* The call failed, or was captured. */
void launch_withdraw(const struct launch_expectation *launch);

/* Learns of a new context, which can take a flush. Call it before launch_expect(), and before the call starts, which
 * would else pay for that. */
void launch_prepare(const CUpti_CallbackData *data);

#endif
