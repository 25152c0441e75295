/* OpenMP work whose regions are known. The tests compile it, with Clang and with GCC.
 * Usage: openmp_work SCENARIO */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* As in omp.h, which the linter does not find. */
int omp_get_thread_num(void);
int omp_get_team_num(void);
int omp_pause_resource_all(int kind);
void omp_init_lock(void **lock);
void omp_set_lock(void **lock);
int omp_test_lock(void **lock);

enum {
    ITEMS = 1000,
    MS = 1000,
    PAUSE_SOFT = 1,
    PAUSE_HARD = 2,
};

/* Thread 1 waits 20 ms for thread 0 in each region, and the host is alone for 200 ms after each. */
__attribute__((noinline)) static void regions(void)
{
    for (int i = 0; i < 3; i++) {
#pragma omp parallel num_threads(2) /* the uneven region */
        {
#pragma omp barrier
            usleep(omp_get_thread_num() == 0 ? 20 * MS : 0);
        }
        usleep(200 * MS);
    }
}

static void tasks(void)
{
#pragma omp parallel num_threads(2)
#pragma omp single nowait
    for (int i = 0; i < 10; i++) {
#pragma omp task
        usleep(20 * MS);
    }
}

__attribute__((noinline)) static void offload(void)
{
    static int items[ITEMS];
#pragma omp target enter data map(to : items)
    for (int round = 0; round < 2; round++) {
#pragma omp target /* the target region */
        for (int i = 0; i < ITEMS; i++)
            items[i] += i;
    }
#pragma omp target update from(items [0:10])
#pragma omp target exit data map(from : items)
    printf("%d\n", items[ITEMS - 1]);
}

/* Threads 2 and 3 wait 30 ms, and then sit out many regions. */
static void benched(void)
{
    for (int round = 0; round < 3; round++) {
#pragma omp parallel num_threads(4)
        usleep(omp_get_thread_num() == 0 ? 30 * MS : 0);
        usleep(300 * MS);
        for (int i = 0; i < 150; i++) {
#pragma omp parallel num_threads(2)
            usleep(0);
        }
    }
}

/* The forks of these two are tail calls, if the compiler makes any. */
static void last(void)
{
#pragma omp parallel num_threads(2) /* the last statement */
    usleep(MS);
}

static void nested(void)
{
#pragma omp parallel num_threads(2) /* the outer region */
    {
#pragma omp parallel num_threads(1) /* the inner region */
        usleep(MS);
    }
}

/* One thread waits 100 ms at the first section, and none at the others. */
static void exclusive(void)
{
    static volatile int count;
#pragma omp parallel num_threads(2)
    {
#pragma omp barrier
#pragma omp critical
        usleep(100 * MS);
    }
    for (int i = 0; i < ITEMS; i++) {
#pragma omp critical
        count++;
    }
}

/* The other thread has taken the task by the time that this one waits for it. */
static void dependent(void)
{
    static _Atomic int has_begun;
#pragma omp parallel num_threads(2)
#pragma omp single
    {
#pragma omp task depend(out : has_begun)
        {
            has_begun = 1;
            usleep(100 * MS);
        }
        while (!has_begun)
            usleep(MS);
#pragma omp taskwait depend(in : has_begun)
        usleep(300 * MS);
    }
}

static void deferred(void)
{
    static int items[ITEMS];
#pragma omp target nowait map(tofrom : items) /* the deferred region */
    items[0]++;
#pragma omp taskwait
}

/* The second team waits 20 ms for the first. */
__attribute__((noinline)) static void teams(void)
{
#pragma omp teams num_teams(2) /* the league */
    {
        usleep(omp_get_team_num() == 0 ? 20 * MS : 0);
#pragma omp parallel num_threads(1) /* the region of a team */
        usleep(0);
    }
#pragma omp teams num_teams(1) /* the lone team */
    usleep(0);
}

/* NOLINTNEXTLINE(misc-no-recursion): that is what it is for */
static void descend(int levels)
{
#pragma omp parallel num_threads(levels == 1 ? 2 : 1)
    if (levels > 1)
        descend(levels - 1);
}

static void deep(void)
{
    descend(100);
    descend(100);
}

/* Each thread takes its own lock, and then tests or wants the other's. The alarm ends a deadlock. */
static void cross(int only_tests)
{
    static void *locks[2];
    omp_init_lock(&locks[0]);
    omp_init_lock(&locks[1]);
#pragma omp parallel num_threads(2)
    {
        omp_set_lock(&locks[omp_get_thread_num()]);
#pragma omp barrier
        alarm(1);
        if (only_tests)
            omp_test_lock(&locks[1 - omp_get_thread_num()]);
        else
            omp_set_lock(&locks[1 - omp_get_thread_num()]);
    }
    alarm(0);
}

static void deadlock(void)
{
    cross(0);
}

static void tested(void)
{
    cross(1);
}

static void soft_pause(void)
{
    last();
    omp_pause_resource_all(PAUSE_SOFT);
    last();
}

static void hard_pause(void)
{
    last();
    omp_pause_resource_all(PAUSE_HARD);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {
        {"regions", regions},   {"tasks", tasks},           {"offload", offload},       {"benched", benched},
        {"last", last},         {"nested", nested},         {"exclusive", exclusive},   {"dependent", dependent},
        {"deferred", deferred}, {"soft_pause", soft_pause}, {"hard_pause", hard_pause}, {"teams", teams},
        {"deep", deep},         {"deadlock", deadlock},     {"tested", tested},
    };
    for (size_t i = 0; argc > 1 && i < sizeof scenarios / sizeof *scenarios; i++) {
        if (strcmp(argv[1], scenarios[i].name) == 0)
            scenarios[i].run(); /* the caller */
    }
    return 0;
}
