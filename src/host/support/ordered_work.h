/* Jobs that are prepared on all cores, and then finished one at a time in their order. So a result that is only added
 * to in `finish` does not depend on the number of cores. */
#ifndef SUPPORT_ORDERED_WORK_H
#define SUPPORT_ORDERED_WORK_H

#include <stdbool.h>
#include <stddef.h>

enum {
    MAX_WORKERS = 16,     /* beyond these the finishing sets the pace, and each costs memory */
    SLOTS_PER_WORKER = 2, /* so that one need not wait for its job's turn */
    MAX_WORK_SLOTS = MAX_WORKERS * SLOTS_PER_WORKER,
};

/* A job has its slot, a number below MAX_WORK_SLOTS, to itself from `prepare` until `finish` returns. */
struct ordered_work {
    size_t job_count;
    bool is_small; /* not worth a thread */
    void (*prepare)(size_t job, size_t slot, void *user);
    void (*finish)(size_t job, size_t slot, void *user);
    void *user;
};

void ordered_work_run(const struct ordered_work *work);

#endif
