/* A process's place in a parallel job, from what its launcher put in the environment. No MPI library is involved. */
#ifndef TRANSPORT_JOB_H
#define TRANSPORT_JOB_H

#include <stdbool.h>
#include <stdint.h>

#define SETTING_JOB "PITOT_JOB_ID" /* the user's own, for a launcher that gives none */

/* All zero outside a job. */
struct job_place {
    uint32_t rank_plus_one;
    uint32_t rank_count; /* 0 if it is unknown */
    uint64_t job;        /* the same for every rank of one job */
    bool is_named;       /* no other job has the same `job` */
    bool meets_once;     /* its ranks find each other through the launcher, which lets each do that only once */
    const char *rank_variable;
};

/* Safe in a signal handler. */
struct job_place job_place_read(void);

#endif
