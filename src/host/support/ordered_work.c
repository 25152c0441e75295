/* Jobs on all cores. A worker finishes its own jobs, while their data is still in its cache. */
#include "support/ordered_work.h"

#include <malloc.h>
#include <pthread.h>
#include <sched.h>

#include "base/compiler.h"

struct team {
    const struct ordered_work *work;
    pthread_mutex_t lock; /* guards the two counts */
    pthread_cond_t has_finished_one;
    size_t taken;
    size_t finished;
};

struct worker {
    struct team *team;
    size_t first_slot;
    pthread_t thread;
};

static void *run_worker(void *argument)
{
    const struct worker *worker = argument;
    struct team *team = worker->team;
    const struct ordered_work *work = team->work;
    size_t jobs[SLOTS_PER_WORKER];
    size_t oldest = 0;
    size_t held = 0;
    pthread_mutex_lock(&team->lock);
    while (held || team->taken < work->job_count) {
        if (held && jobs[oldest] == team->finished) {
            pthread_mutex_unlock(&team->lock);
            work->finish(jobs[oldest], worker->first_slot + oldest, work->user);
            oldest = --held ? (oldest + 1) % SLOTS_PER_WORKER : 0;
            pthread_mutex_lock(&team->lock);
            team->finished++;
            pthread_cond_broadcast(&team->has_finished_one);
        } else if (held < SLOTS_PER_WORKER && team->taken < work->job_count) {
            size_t place = (oldest + held++) % SLOTS_PER_WORKER;
            jobs[place] = team->taken++;
            pthread_mutex_unlock(&team->lock);
            work->prepare(jobs[place], worker->first_slot + place, work->user);
            pthread_mutex_lock(&team->lock);
        } else {
            pthread_cond_wait(&team->has_finished_one, &team->lock);
        }
    }
    pthread_mutex_unlock(&team->lock);
    return NULL;
}

static size_t count_cores(void)
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (size_t)CPU_COUNT(&allowed) : MAX_WORKERS;
}

void ordered_work_run(const struct ordered_work *work)
{
    struct team team = {.work = work, .lock = PTHREAD_MUTEX_INITIALIZER, .has_finished_one = PTHREAD_COND_INITIALIZER};
    struct worker workers[MAX_WORKERS] = {{.team = &team}};
    size_t wanted = work->is_small ? 1 : MIN(count_cores(), MIN(work->job_count, (size_t)MAX_WORKERS));
    if (wanted > 1)
        mallopt(M_ARENA_MAX, 1); /* what one worker frees, the next to finish can then use */
    size_t count = 1;
    for (; count < wanted; count++) {
        workers[count] = (struct worker){.team = &team, .first_slot = count * SLOTS_PER_WORKER};
        if (pthread_create(&workers[count].thread, NULL, run_worker, &workers[count]) != 0)
            break;
    }
    run_worker(&workers[0]);
    while (count > 1)
        pthread_join(workers[--count].thread, NULL);
}
