/* Many processes, and the ways in which they end. Each marks ranges, and needs no runtime. */
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <pitot/marker.h>

#include "scenario.h"

static void mark(const char *name)
{
    pitot_range_push(name);
    pitot_range_pop();
}

static void one(void)
{
    mark(arguments[0] ? arguments[0] : "work");
}

static void reap_all(void)
{
    while (wait(NULL) > 0)
        continue;
}

/* None ends before all have marked. */
static void alive_at_once(void)
{
    int marked[2];
    int released[2];
    char byte;
    CHECK(pipe(marked) == 0 && pipe(released) == 0);
    for (long i = 0; i < number_argument(0); i++) {
        if (fork() != 0)
            continue;
        mark("work");
        close(marked[1]);
        close(released[1]);
        exit((int)read(released[0], &byte, 1));
    }
    close(marked[1]);
    CHECK(read(marked[0], &byte, 1) == 0);
    close(released[1]);
    reap_all();
}

static void zombies(void)
{
    for (long i = 0; i < number_argument(0); i++) {
        pid_t child = fork();
        if (child == 0) {
            mark("work");
            _exit(7);
        }
        CHECK(waitid(P_PID, (id_t)child, &(siginfo_t){0}, WEXITED | WNOWAIT) == 0);
    }
    meet_the_test("unreaped");
    reap_all();
}

static void end_as(const char *way)
{
    mark(way);
    if (strcmp(way, "killed") == 0)
        raise(SIGKILL);
    if (strcmp(way, "_exit") == 0)
        _exit(4);
    exit(3);
}

/* Unless they are "unreaped", they are gone as soon as they end. */
static void fates(void)
{
    static const char *const ways[] = {"exit", "_exit", "killed"};
    signal(SIGCHLD, has_argument("unreaped") ? SIG_DFL : SIG_IGN);
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        if (fork() == 0)
            end_as(ways[i]);
    }
    if (has_argument("unreaped"))
        meet_the_test("unreaped");
    reap_all();
}

static void without_descriptors(void)
{
    mark("seen");
    if (fork() == 0) {
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, 0});
        mark("unseen");
        _exit(0);
    }
    reap_all();
}

const struct scenario scenarios[] = {
    SCENARIO(one), SCENARIO(alive_at_once), SCENARIO(zombies), SCENARIO(fates), SCENARIO(without_descriptors), {0},
};
