/* Table registration: once for each runtime, and one runtime at a time. */
#include "core/registration.h"

#include <errno.h>
#include <string.h>
#include <time.h>

#include "base/cancellation.h"
#include "base/options.h"
#include "core/runtimes.h"
#include "core/tools.h"

enum {
    MAX_TABLES = 64,
    MAX_TABLE_BYTES = 1 << 20,
};

/* The turn is a flag and not a held lock, because tools' code runs during it. */
static struct {
    pthread_mutex_t lock; /* guards this struct; taken before the core lock */
    pthread_cond_t ended;
    bool is_taken;
    bool is_overdue; /* someone gave up on this turn, so nobody else need wait for it */
} turn = {.lock = PTHREAD_MUTEX_INITIALIZER, .ended = PTHREAD_COND_INITIALIZER};

static FAST_THREAD_LOCAL bool has_turn;

/* Published copies are never freed, as a call may be on its way through one. Only the turn's holder adds to this. */
static ARRAY(void *) table_copies;

void registration_before_fork(void)
{
    pthread_mutex_lock(&turn.lock);
}

void registration_after_fork(bool in_child)
{
    if (in_child) {
        turn.is_taken = has_turn;
        turn.ended = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    }
    pthread_mutex_unlock(&turn.lock);
}

static pitot_status take_turn(void)
{
    if (has_turn)
        return FAILURE(PITOT_ERROR_STATE, "this thread is already registering a runtime");
    struct timespec deadline;
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    deadline.tv_sec += PATIENCE_SECONDS;

    bool is_first_to_give_up = false;
    pthread_mutex_lock(&turn.lock);
    while (turn.is_taken && !turn.is_overdue) {
        int error = pthread_cond_clockwait(&turn.ended, &turn.lock, CLOCK_MONOTONIC, &deadline);
        if (error == ETIMEDOUT && turn.is_taken && !turn.is_overdue) {
            turn.is_overdue = true;
            is_first_to_give_up = true;
        }
    }
    has_turn = !turn.is_taken;
    turn.is_taken = true;
    pthread_mutex_unlock(&turn.lock);

    if (has_turn)
        return PITOT_OK;
    if (is_first_to_give_up)
        log_message(PITOT_LOG_WARNING, "a tool has been starting for %d seconds; calls go untraced until it is ready",
                    PATIENCE_SECONDS);
    return FAILURE(PITOT_ERROR_TIMEOUT, "another thread has been registering for over %d seconds", PATIENCE_SECONDS);
}

static void end_turn(void)
{
    pthread_mutex_lock(&turn.lock);
    has_turn = false;
    turn.is_taken = false;
    turn.is_overdue = false;
    pthread_cond_broadcast(&turn.ended);
    pthread_mutex_unlock(&turn.lock);
}

static size_t table_bytes(const void *table)
{
    return *(const size_t *)table;
}

static bool has_valid_size(const void *table)
{
    size_t bytes = table_bytes(table);
    return bytes >= sizeof bytes && bytes <= MAX_TABLE_BYTES && bytes % sizeof(void *) == 0;
}

static pitot_status check_tables(const pitot_runtime_info *info)
{
    if (!info->handle)
        return FAILURE(PITOT_ERROR_ARGUMENT, "a runtime needs a variable for its handle");
    for (size_t i = 0; i < info->table_count; i++) {
        const pitot_table_info *table = &info->tables[i];
        if (!table->original || !table->published)
            return FAILURE(PITOT_ERROR_ARGUMENT, "table %zu needs an original, and a variable to publish in", i);
        if (!has_valid_size(table->original) || (table->traced && !has_valid_size(table->traced)))
            return FAILURE(PITOT_ERROR_SIZE, "table %zu does not start with its size in bytes", i);
    }
    return PITOT_OK;
}

/* A slot that the original leaves NULL stays so: there is nothing for a traced function to call. */
static void *copy_table(const pitot_table_info *table)
{
    size_t bytes = table_bytes(table->original);
    char *copy = malloc(bytes);
    if (!copy || !array_push(&table_copies, copy)) {
        free(copy);
        return NULL;
    }
    memcpy(copy, table->original, bytes);
    size_t traced_bytes = table->traced ? MIN(bytes, table_bytes(table->traced)) : 0;
    for (size_t offset = sizeof bytes; offset < traced_bytes; offset += sizeof(void *)) {
        void *original;
        void *traced;
        memcpy(&original, copy + offset, sizeof original);
        memcpy(&traced, (const char *)table->traced + offset, sizeof traced);
        if (original && traced)
            memcpy(copy + offset, &traced, sizeof traced);
    }
    return copy;
}

static pitot_status prepare(const pitot_runtime_info *info, void **copies)
{
    pitot_runtime *runtime;
    pitot_status status = check_tables(info);
    if (status == PITOT_OK)
        status = runtime_create(info, &runtime);
    if (status != PITOT_OK)
        return status;

    bool has_tools = tools_start();
    for (size_t i = 0; i < info->table_count && has_tools; i++) {
        copies[i] = copy_table(&info->tables[i]);
        if (!copies[i])
            return FAILURE(PITOT_ERROR_MEMORY, "no memory for a table of %s", info->name);
    }
    /* The handle first: a tool that wraps may call through the copy, whose traced functions need it. */
    __atomic_store_n(info->handle, runtime, __ATOMIC_RELEASE);
    for (size_t i = 0; i < info->table_count && has_tools; i++)
        tools_offer_table(&runtime->description, info->tables[i].name ? info->tables[i].name : "", copies[i]);
    return PITOT_OK;
}

static pitot_status register_in_turn(const pitot_runtime_info *info, pitot_status status)
{
    if (info->handle && __atomic_load_n(info->handle, __ATOMIC_ACQUIRE))
        return PITOT_OK;
    void *copies[MAX_TABLES] = {NULL};
    if (status == PITOT_OK)
        status = prepare(info, copies);

    for (size_t i = 0; i < info->table_count; i++) {
        const pitot_table_info *table = &info->tables[i];
        if (table->published)
            __atomic_store_n(table->published, status == PITOT_OK && copies[i] ? copies[i] : table->original,
                             __ATOMIC_RELEASE);
    }
    return status;
}

pitot_status pitot_runtime_register(const pitot_runtime_info *info)
{
    pitot_runtime_info own = {0};
    pitot_status status = options_copy(&own, sizeof own, info, __func__);
    if (status == PITOT_ERROR_UNSUPPORTED)
        own = *info; /* enough is known to publish the originals */
    else if (status != PITOT_OK)
        return status;
    if (own.table_count > MAX_TABLES || (own.table_count && !own.tables))
        return FAILURE(PITOT_ERROR_ARGUMENT, "a runtime's tables are NULL, or more than %d", MAX_TABLES);

    int saved_errno = errno;
    int cancellation = cancellation_suspend(); /* a thread that was cancelled here would keep the turn, or its lock */
    pitot_status turn_status = take_turn();
    if (turn_status == PITOT_OK) {
        status = register_in_turn(&own, status);
        end_turn();
        if (status != PITOT_OK)
            log_message(PITOT_LOG_WARNING, "a runtime cannot be traced: %s", pitot_last_error());
    }
    cancellation_restore(cancellation);
    errno = saved_errno;
    return turn_status == PITOT_OK ? status : turn_status;
}
