/* Which of the recorder's children are the program's. */
#include "recorder/children.h"

#include <dirent.h>
#include <sys/wait.h>
#include <unistd.h>

#include "recorder/proc_files.h"
#include "support/messages.h"

/* By a search of /proc, since not every kernel has the file that lists them. */
void children_list(struct map *children)
{
    siginfo_t ignored;
    DIR *processes = waitid(P_ALL, 0, &ignored, WEXITED | WNOHANG | WNOWAIT) == 0 ? opendir("/proc") : NULL;
    if (!processes)
        return;
    for (const struct dirent *entry; (entry = readdir(processes));) {
        long pid = strtol(entry->d_name, NULL, 10);
        struct proc_status status;
        if (pid > 0 && proc_read_status((pid_t)pid, &status) && status.parent == getpid())
            must(map_put(children, (uint64_t)pid, children));
    }
    closedir(processes);
}

bool children_include_new(const struct map *inherited)
{
    if (!inherited->count)
        return true;
    struct map children = {0};
    children_list(&children);
    bool has_new = false;
    MAP_EACH (child, &children)
        has_new |= !map_get(inherited, child->key);
    map_free(&children, NULL);
    return has_new;
}
