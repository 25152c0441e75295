/* A process's place in a parallel job. */
#include "transport/job.h"

#include <stdlib.h>
#include <string.h>

#include "base/compiler.h"
#include "base/map.h"

enum {
    MAX_RANK_DIGITS = 9
};

struct launcher {
    const char *rank;
    const char *count;
    const char *name; /* a variable that is unique to each of its jobs, or NULL */
};

enum {
    LAUNCHER_OPEN_MPI,
    LAUNCHER_PMIX,
    LAUNCHER_PMI,
    LAUNCHER_PALS,
    LAUNCHER_SLURM,
    LAUNCHER_TORCH,
};

/* The innermost comes first: under mpirun inside a Slurm job, Slurm's rank is that of mpirun's daemon. Torchrun's
 * variables are weighed apart, since they are found inside and outside all the others. */
static const struct launcher launchers[] = {
    [LAUNCHER_OPEN_MPI] = {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "PMIX_NAMESPACE"},
    [LAUNCHER_PMIX] = {"PMIX_RANK", "SLURM_STEP_NUM_TASKS", "PMIX_NAMESPACE"},
    [LAUNCHER_PMI] = {"PMI_RANK", "PMI_SIZE", "PALS_APID"},
    [LAUNCHER_PALS] = {"PALS_RANKID", "PMI_SIZE", "PALS_APID"},
    [LAUNCHER_SLURM] = {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_JOB_ID"},
    [LAUNCHER_TORCH] = {"RANK", "WORLD_SIZE", NULL},
};

/* Each is the same in all of a job's ranks, or is not set. Open MPI's namespace alone comes again with its pid. */
static const char *const job_names[] = {SETTING_JOB, "SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID"};
static const char *const mpi_names[] = {
    "PMIX_NAMESPACE", "OMPI_MCA_orte_precondition_transports", "OMPI_MCA_ess_base_jobid", "PMI_JOBID", "PALS_APID",
};
static const char *const torch_names[] = {"TORCHELASTIC_RUN_ID", "MASTER_PORT"};

/* -1 if it is no number. */
static int64_t read_number(const char *variable)
{
    const char *text = getenv(variable);
    size_t length = text ? strspn(text, "0123456789") : 0;
    if (!length || length > MAX_RANK_DIGITS || text[length])
        return -1;
    int64_t number = 0;
    for (; *text; text++)
        number = number * 10 + (*text - '0');
    return number;
}

static uint64_t mix(uint64_t hash, const char *variable)
{
    const char *text = getenv(variable);
    const uint64_t parts[] = {hash, text ? hash_bytes(text, strlen(text)) : 0};
    return hash_bytes(parts, sizeof parts);
}

static uint64_t mix_all(uint64_t hash, const char *const *variables, size_t count)
{
    for (size_t i = 0; i < count; i++)
        hash = mix(hash, variables[i]);
    return hash;
}

/* -1 if there is none. An inner launcher has more ranks than the one around it, or in torchrun's case as many. */
static int find_launcher(void)
{
    int outer = 0;
    while (outer < LAUNCHER_TORCH && read_number(launchers[outer].rank) < 0)
        outer++;
    int64_t rank = read_number(launchers[LAUNCHER_TORCH].rank);
    int64_t count = read_number(launchers[LAUNCHER_TORCH].count);
    bool is_torch = rank >= 0 && rank < count;
    if (outer == LAUNCHER_TORCH)
        return is_torch ? LAUNCHER_TORCH : -1;
    int64_t outer_count = MAX(read_number(launchers[outer].count), 1);
    bool is_inner = count > outer_count || (count == outer_count && getenv("TORCHELASTIC_RUN_ID"));
    return is_torch && is_inner ? LAUNCHER_TORCH : outer;
}

static uint64_t hash_job(int launcher)
{
    uint64_t hash = mix_all(mix(0, launchers[launcher].count), job_names, COUNT_OF(job_names));
    if (launcher == LAUNCHER_TORCH) /* each node may have a step or an mpirun of its own */
        return mix_all(hash, torch_names, COUNT_OF(torch_names));
    hash = mix_all(hash, mpi_names, COUNT_OF(mpi_names));
    /* mpirun's own host may be outside the step that its daemons are in. */
    return launcher == LAUNCHER_OPEN_MPI ? hash : mix(hash, "SLURM_STEP_ID");
}

struct job_place job_place_read(void)
{
    int index = find_launcher();
    if (index < 0)
        return (struct job_place){0};
    const struct launcher *launcher = &launchers[index];
    return (struct job_place){
        .rank_plus_one = (uint32_t)read_number(launcher->rank) + 1,
        .rank_count = (uint32_t)MAX(read_number(launcher->count), 0),
        .job = hash_job(index),
        .is_named = getenv(SETTING_JOB) || (launcher->name && getenv(launcher->name)),
        .meets_once = index != LAUNCHER_SLURM,
        .rank_variable = launcher->rank,
    };
}
