/* A program that is marked up with ROCTx, and knows nothing of Pitot. */
#include <malloc.h>
#include <pthread.h>
#include <sys/wait.h>

#include "roctx.h"
#include "scenario.h"

static uint64_t first;
static pthread_key_t key;

static void *stop_elsewhere(void *unused)
{
    roctxRangeStop(first);
    return unused;
}

static void ranges(void)
{
    first = roctxRangeStartA("first");
    uint64_t second = roctxRangeStartA("second");
    char name[] = "outer";
    printf("%d\n", roctxRangePushA(name));
    memcpy(name, "inner", sizeof name);
    printf("%d\n", roctxRangePushA(name));
    roctxMarkA("mark");
    run_threads(1, stop_elsewhere);
    roctxProfilerPause(0);
    roctxMarkA("unseen");
    for (int i = 0; i < 3; i++)
        printf("%d\n", roctxRangePop());
    roctxProfilerResume(0);
    roctxRangeStop(second);
    roctxRangeStop(second);
    roctxRangeStop(12345);
    printf("%d %d %d\n", first >= 1, second > first, roctxRangePushA("never closed"));
}

static void fork_in_range(void)
{
    roctxRangePushA("hot");
    pid_t child = fork();
    roctxRangePop();
    roctxMarkA("outside");
    if (child > 0)
        waitpid(child, NULL, 0);
}

static void pop_at_exit(void *unused)
{
    (void)unused;
    roctxRangePop();
}

static void *leave_ranges_open(void *unused)
{
    roctxRangePushA("abandoned");
    roctxRangePushA("thread");
    pthread_setspecific(key, &key);
    return unused;
}

/* Prints by how much the heap grew while threads came and went. */
static void key_destructor(void)
{
    roctxMarkA("first"); /* so that every key of Pitot's is older than ours, and is destroyed before it */
    CHECK(pthread_key_create(&key, pop_at_exit) == 0);
    run_threads(1, leave_ranges_open);
    size_t bytes_before = mallinfo2().uordblks;
    for (long i = 1; i < number_argument(0); i++)
        run_threads(1, leave_ranges_open);
    printf("%zd\n", (ssize_t)(mallinfo2().uordblks - bytes_before));
}

/* Pushes a range for each argument. */
static void named(void)
{
    for (char **name = arguments; *name; name++) {
        roctxRangePushA(*name);
        roctxRangePop();
    }
    printf("%d\n", roctxNameOsThread("loader"));
}

const struct scenario scenarios[] = {
    SCENARIO(named), SCENARIO(ranges), SCENARIO(fork_in_range), SCENARIO(key_destructor), {0}};
