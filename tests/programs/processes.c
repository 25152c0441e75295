/* Programs that become several processes. The numbers of calls tell the processes apart. */
#include <sys/wait.h>

#include "rig.h"

static void calls(void)
{
    make_calls(number_argument(0));
}

static void in_child(long count, int status)
{
    pid_t child = fork();
    if (child == 0) {
        make_calls(count);
        exit(status);
    }
    waitpid(child, NULL, 0);
}

static void forks(void)
{
    in_child(10, 4);
    make_calls(20);
    in_child(30, 5);
    make_calls(20);
}

static void child_releases_parents_buffer(void)
{
    struct rig rig = rig_open();
    pid_t child = fork();
    if (child == 0) {
        OK(clReleaseMemObject(rig.buffer));
        _exit(0);
    }
    waitpid(child, NULL, 0);
}

static void execs(void)
{
    make_calls(10);
    execl("/proc/self/exe", "processes", "calls", "20", NULL);
}

static void closes_descriptors(void)
{
    make_calls(10);
    closefrom(0);
    make_calls(200000);
}

static void daemon_until_told(void)
{
    make_calls(10);
    if (fork() != 0)
        return;
    setsid();
    make_calls(20);
    meet_the_test("daemon");
    make_calls(500000);
    puts("daemon done");
}

static void short_daemon(void)
{
    if (fork() != 0)
        return;
    usleep(200000);
    make_calls(20);
}

const struct scenario scenarios[] = {
    SCENARIO(calls),
    SCENARIO(forks),
    SCENARIO(child_releases_parents_buffer),
    SCENARIO(execs),
    SCENARIO(closes_descriptors),
    SCENARIO(daemon_until_told),
    SCENARIO(short_daemon),
    {0},
};
