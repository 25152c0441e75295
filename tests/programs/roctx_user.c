/* A program that is marked up with ROCTx, and knows nothing of Pitot. */
#include <sys/wait.h>

#include "roctx.h"
#include "scenario.h"

static uint64_t first;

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

const struct scenario scenarios[] = {SCENARIO(ranges), SCENARIO(fork_in_range), {0}};
