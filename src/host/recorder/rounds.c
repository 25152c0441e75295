/* Telling apart jobs whose launcher gives them no name of their own. */
#include "recorder/rounds.h"

#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/map.h"
#include "recorder/proc_files.h"
#include "support/messages.h"
#include "tracefile/reader.h"

enum {
    /* A rank on a new host comes too late for a job that has been over for this long. */
    LATE_RANK_SECONDS = 60
};

/* The nearest ancestor that was not itself given a rank, as a wrapper script is. 0 if it is unknown. */
static uint32_t find_launcher(const char *rank_variable)
{
    char *assignment = format_string("%s=", rank_variable);
    uint32_t launcher = 0;
    struct proc_status status;
    for (pid_t pid = getppid(); !launcher && pid > 1 && proc_read_status(pid, &status); pid = status.parent) {
        const uint64_t identity[] = {(uint64_t)pid, status.start_time};
        if (!proc_file_holds(pid, "environ", assignment) && !proc_file_holds(pid, "cmdline", assignment))
            launcher = MAX((uint32_t)hash_bytes(identity, sizeof identity), 1U);
    }
    free(assignment);
    return launcher;
}

/* A job has one launcher on each. Torchrun's nodes may share a machine. */
static uint64_t hash_node(void)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    const char *group = getenv("GROUP_RANK");
    char *node = format_string("%s %s", host, group ? group : "");
    uint64_t hash = hash_bytes(node, strlen(node));
    free(node);
    return hash;
}

struct stream_owner owner_in_job(const struct job_place *place)
{
    struct stream_owner owner = {.rank_plus_one = place->rank_plus_one, .job = place->job};
    owner.has_round = place->rank_plus_one && !place->is_named;
    if (owner.has_round) {
        owner.node = hash_node();
        owner.launcher = find_launcher(place->rank_variable);
    }
    return owner;
}

static bool is_recent(const char *path)
{
    struct stat status;
    return (stat(path, &status) == 0 && time(NULL) - status.st_mtime < LATE_RANK_SECONDS) || stream_is_live(path);
}

static bool may_join(const struct stream_owner *own, const struct trace_listing *listing)
{
    bool is_open = false;
    ARRAY_EACH (path, &listing->stream_paths) {
        struct stream_owner other = stream_owner_of(*path);
        if (!owners_share_job(own, &other))
            continue;
        bool are_neighbours = other.node == own->node && other.launcher && own->launcher;
        if (other.rank_plus_one == own->rank_plus_one || (are_neighbours && other.launcher != own->launcher))
            return false;
        is_open = is_open || are_neighbours || is_recent(*path);
    }
    return is_open;
}

uint32_t choose_round(const struct stream_owner *own, const struct trace_listing *listing)
{
    struct stream_owner latest = *own;
    latest.round = 0;
    bool has_any = false;
    ARRAY_EACH (path, &listing->stream_paths) {
        struct stream_owner other = stream_owner_of(*path);
        if (other.has_round && other.job == own->job) {
            latest.round = MAX(latest.round, other.round);
            has_any = true;
        }
    }
    return latest.round + (has_any && !may_join(&latest, listing));
}
