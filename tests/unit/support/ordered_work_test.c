#include "support/ordered_work.h"

#include <unistd.h>

#include "testing.h"

enum {
    JOBS = 500
};

struct progress {
    size_t in_slot[MAX_WORK_SLOTS]; /* the job, plus 1 */
    size_t finished;
    size_t faults;
};

static void prepare(size_t job, size_t slot, void *user)
{
    uint64_t seed = job;
    ((struct progress *)user)->in_slot[slot] += job + 1;
    usleep((useconds_t)random_below(&seed, 200));
}

static void finish(size_t job, size_t slot, void *user)
{
    struct progress *progress = user;
    progress->faults += job != progress->finished++ || progress->in_slot[slot] != job + 1;
    progress->in_slot[slot] = 0;
}

TEST(jobs_finish_in_order_each_with_a_slot_of_its_own)
{
    for (size_t count = 0; count <= JOBS; count = count < 5 ? count + 1 : 10 * count) {
        struct progress progress = {0};
        ordered_work_run(&(struct ordered_work){count, false, prepare, finish, &progress});
        assert_true(progress.finished == count && progress.faults == 0);
    }
}

RUN_TESTS(cmocka_unit_test(jobs_finish_in_order_each_with_a_slot_of_its_own))
