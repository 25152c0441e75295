/* How libpitot starts, and how it crosses a fork. */
#include <errno.h>

#include "core/counting.h"
#include "core/kernels.h"
#include "core/registration.h"
#include "core/spans.h"
#include "core/threads.h"

static void before_fork(void)
{
    registration_before_fork();
    pthread_mutex_lock(&core.lock);
    spans_before_fork();
    counting_before_fork();
}

static void after_fork_in_parent(void)
{
    counting_after_fork();
    spans_after_fork();
    pthread_mutex_unlock(&core.lock);
    registration_after_fork(false);
}

static void after_fork_in_child(void)
{
    core.fork_count++;
    threads_after_fork_in_child();
    kernels_after_fork_in_child();
    counting_after_fork();
    spans_after_fork();
    pthread_mutex_unlock(&core.lock);
    registration_after_fork(true);
}

__attribute__((constructor)) static void initialize(void)
{
    int saved_errno = errno;
    core_start_clock();
    threads_initialize();
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
    errno = saved_errno;
}
