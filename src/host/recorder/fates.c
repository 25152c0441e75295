/* Learning that a process has ended, and how. */
#include "recorder/fates.h"

#include <errno.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/wait.h>

#include "recorder/proc_files.h"

/* The first version of the kernel's struct pidfd_info, which older headers lack. */
struct process_info {
    uint64_t mask;
    uint64_t cgroup;
    uint32_t ids[11];
    int32_t wait_status;
};

#define GET_PROCESS_INFO _IOWR(0xFF, 11, struct process_info)
#define PROCESS_INFO_EXIT UINT64_C(8)

struct process_end process_end_from_status(int wait_status)
{
    if (WIFSIGNALED(wait_status))
        return (struct process_end){ENDING_SIGNAL, WTERMSIG(wait_status)};
    return (struct process_end){ENDING_EXIT, WEXITSTATUS(wait_status)};
}

struct process_end process_find_end(pid_t pid, int pidfd)
{
    if (pidfd >= 0 && poll(&(struct pollfd){pidfd, POLLIN, 0}, 1, 0) == 0)
        return (struct process_end){ENDING_STILL_RUNNING, 0};
    struct process_info info = {.mask = PROCESS_INFO_EXIT};
    siginfo_t child = {0};
    if (waitid(P_PID, (id_t)pid, &child, WEXITED | WNOHANG | WNOWAIT) == 0 && child.si_pid)
        return (struct process_end){child.si_code == CLD_EXITED ? ENDING_EXIT : ENDING_SIGNAL, child.si_status};

    /* In this order, since its parent may reap it at any moment, and only then does the pidfd tell. */
    struct proc_status status;
    bool is_zombie = proc_read_status(pid, &status) && status.is_zombie;
    if (is_zombie && proc_may_inspect(pid))
        return process_end_from_status(status.wait_status);
    if (pidfd >= 0 && ioctl(pidfd, GET_PROCESS_INFO, &info) == 0 && (info.mask & PROCESS_INFO_EXIT))
        return process_end_from_status(info.wait_status);
    bool has_ended = pidfd >= 0 || is_zombie || (kill(pid, 0) != 0 && errno == ESRCH);
    return (struct process_end){has_ended ? ENDING_UNKNOWN : ENDING_STILL_RUNNING, 0};
}
