/* Calls and launches from many threads, and from signal handlers. */
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/time.h>

#include "rig.h"

static pthread_barrier_t barrier;
static struct rig rig;
static atomic_long handled;

static void *call_and_meet(void *unused)
{
    make_calls(50);
    pthread_barrier_wait(&barrier);
    make_calls(50);
    return unused;
}

static void all_at_once(void)
{
    make_calls(0);
    pthread_barrier_init(&barrier, NULL, (unsigned)number_argument(0));
    run_threads(number_argument(0), call_and_meet);
}

static void *call_once(void *unused)
{
    make_calls(1);
    return unused;
}

static void short_lived(void)
{
    make_calls(0);
    for (int tenth = 0; tenth < 10; tenth++) {
        for (long i = 0; i < number_argument(0) / 100; i++)
            run_threads(10, call_once);
        printf("%ld\n", peak_resident_kib());
    }
}

static void call_in_handler(int signal_number)
{
    (void)signal_number;
    make_calls(1);
    handled++;
}

static void signal_handler(void)
{
    make_calls(0);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = call_in_handler, .sa_flags = SA_RESTART}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
    long issued = 0;
    for (; handled < 1000; issued += 100)
        make_calls(100);
    signal(SIGALRM, SIG_IGN);
    printf("%ld\n", issued + handled);
}

static void *launch_and_wait(void *index)
{
    struct rig own = rig;
    own.buffer = clCreateBuffer(rig.context, CL_MEM_READ_WRITE, 64, NULL, NULL);
    if ((size_t)index % 2)
        own.queue = clCreateCommandQueue(rig.context, rig.device, 0, NULL);
    for (int i = 0; i < 100; i++) {
        rig_launch(&own, "add", 5);
        OK(clFinish(own.queue));
    }
    return NULL;
}

static void launchers(void)
{
    rig = rig_open();
    run_threads(4, launch_and_wait);
}

const struct scenario scenarios[] = {
    SCENARIO(all_at_once), SCENARIO(short_lived), SCENARIO(signal_handler), SCENARIO(launchers), {0},
};
