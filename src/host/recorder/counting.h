/* The counters of a recording: checked before the program starts, handed to the agent, and stored in the trace. */
#ifndef RECORDER_COUNTING_H
#define RECORDER_COUNTING_H

#include "inputs/job_files.h"
#include "metrics/catalog.h"
#include "recorder/injection.h"
#include "tracefile/writer.h"

/* A zeroed one counts nothing. */
struct counting {
    job_list jobs;
    struct catalog catalog;
    ARRAY(const struct metric *) used; /* the definitions that the jobs depend on */
    char *definitions;                 /* the user's among them, as the agent reads them */
};

/* Says what is wrong with a name or a formula. A name that no adapter knows is let through only if the program may
 * bring a runtime of its own: it links libpitot, or the filters name one. */
bool counting_check(struct counting *counting, char *const *arguments, const struct filters *filters);

/* For one pass of one job, from 1. Needs counter_settings_free(). */
struct counter_settings counting_settings(const struct counting *counting, size_t job, unsigned pass);
void counter_settings_free(struct counter_settings *settings);

/* Stores what a run was asked to count. */
void counting_store(const struct counting *counting, size_t job, struct stream_writer *launch);

void counting_free(struct counting *counting);

#endif
