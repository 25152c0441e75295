/* Joins activity records to their launches. */
#include "adapters/correlation/id_join.h"

#include <pthread.h>
#include <string.h>

#include <pitot/memory.h>

#include "base/clock.h"
#include "base/lock.h"
#include "base/map.h"

/* A vendor's device times are estimates on the host's clock, so a start may precede its own launch by a little. */
#define MAX_EARLY_START_NS (100 * NS_PER_US)

struct expected_launch {
    pitot_origin origin;
    uint64_t queued_ns;
    pitot_span span; /* open until the first record */
    enum id_join_certainty certainty;
    struct id_join_command command;
};

struct entry {
    struct entry *older;
    struct entry *newer;
    struct list *list;
    uint64_t id;
    struct expected_launch launch;
};

struct list {
    struct entry *oldest;
    struct entry *newest;
    size_t count;
};

/* Fixed by id_join_start(). */
static pitot_runtime *runtime;
static uint64_t (*clock_reader)(void);
static struct expected_launch unknown_launch;

static atomic_bool has_dropped;

/* Guards all below, and is taken before the pool's. Spans begin and end outside it, since a tool may launch. */
static struct lock lock;
static pitot_pool *pool;
static struct map entries; /* by id */
static struct list awaited;
static struct list reported[ID_JOIN_TENTATIVE + 1]; /* apart, so that plain launches cannot push out a running graph */

static void append(struct list *list, struct entry *entry)
{
    entry->list = list;
    entry->older = list->newest;
    entry->newer = NULL;
    *(list->newest ? &list->newest->newer : &list->oldest) = entry;
    list->newest = entry;
    list->count++;
}

static void detach(struct entry *entry)
{
    struct list *list = entry->list;
    *(entry->older ? &entry->older->newer : &list->oldest) = entry->newer;
    *(entry->newer ? &entry->newer->older : &list->newest) = entry->older;
    list->count--;
}

/* Returns its span, for the caller to end. */
static pitot_span discard(struct entry *entry)
{
    pitot_span span = entry->launch.span;
    detach(entry);
    map_remove(&entries, entry->id);
    (void)pitot_pool_free(pool, entry);
    return span;
}

static void take_lock(void)
{
    lock_take(&lock);
}

static void drop_lock(void)
{
    lock_drop(&lock);
}

static void after_fork_in_child(void)
{
    MAP_EACH (slot, &entries)
        (void)pitot_pool_free(pool, slot->value);
    map_free(&entries, NULL);
    awaited = reported[ID_JOIN_CERTAIN] = reported[ID_JOIN_TENTATIVE] = (struct list){0};
    has_dropped = false;
    drop_lock();
}

/* The reading lies between the two host times of the origin, which is what makes the clock fit tight. */
static void stamp(struct expected_launch *launch)
{
    (void)pitot_origin_take(&launch->origin);
    launch->queued_ns = clock_reader ? clock_reader() : 0;
    (void)pitot_origin_queued(&launch->origin);
}

bool id_join_start(pitot_runtime *owner, uint64_t (*read_clock)(void))
{
    runtime = owner;
    clock_reader = read_clock;
    unknown_launch.certainty = ID_JOIN_TENTATIVE;
    (void)pitot_origin_take(&unknown_launch.origin);
    const pitot_pool_options options = {.size = sizeof options, .object_size = sizeof(struct entry)};
    return pitot_pool_create(&options, &pool) == PITOT_OK &&
           pthread_atfork(take_lock, drop_lock, after_fork_in_child) == 0;
}

static ALWAYS_INLINE void describe(pitot_dispatch_info *info, const struct id_join_command *command,
                                   const pitot_origin *origin)
{
    *info = (pitot_dispatch_info){sizeof *info, command->device, command->queue, command->name, .origin = origin};
    memcpy(info->grid, command->grid, sizeof info->grid);
    memcpy(info->group, command->group, sizeof info->group);
}

static pitot_span begin(const struct id_join_command *command, const pitot_origin *origin)
{
    pitot_span span = 0;
    if (command->device && command->name) {
        pitot_dispatch_info info;
        describe(&info, command, origin);
        (void)pitot_dispatch_begin(&info, &span);
    } else if (command->device) {
        pitot_copy_info info = {.size = sizeof info,
                                .device = command->device,
                                .queue = command->queue,
                                .direction = command->direction,
                                .bytes = command->bytes,
                                .origin = origin};
        (void)pitot_copy_begin(&info, &span);
    }
    return span;
}

static void cancel(pitot_span span)
{
    if (span)
        (void)pitot_span_end(span, PITOT_STATE_CANCELLED, NULL);
}

/* Needs the lock. False if there is no memory. */
static bool insert(uint64_t id, const struct expected_launch *launch)
{
    void *memory;
    if (pitot_pool_allocate(pool, &memory) != PITOT_OK)
        return false;
    if (!map_put(&entries, id, memory)) {
        (void)pitot_pool_free(pool, memory);
        return false;
    }
    struct entry *entry = memory;
    entry->id = id;
    entry->launch = *launch;
    append(&awaited, entry);
    return true;
}

void id_join_expect(uint64_t id, const struct id_join_command *command, enum id_join_certainty certainty)
{
    struct expected_launch launch;
    launch.certainty = certainty;
    launch.command = *command;
    stamp(&launch);
    launch.span = begin(command, &launch.origin);

    take_lock();
    struct entry *displaced = map_get(&entries, id);
    if (!displaced && awaited.count == ID_JOIN_MAX_AWAITED)
        displaced = awaited.oldest;
    bool is_lost = displaced && displaced->id != id && displaced->launch.certainty == ID_JOIN_CERTAIN;
    pitot_span given_up = displaced ? discard(displaced) : 0;
    bool is_kept = insert(id, &launch);
    drop_lock();

    cancel(given_up);
    if (UNLIKELY(given_up && is_lost))
        (void)pitot_runtime_warn(runtime, "the records of too many launches did not come in time; those that come "
                                          "later have no call, and no time of queueing");
    if (UNLIKELY(!is_kept)) {
        cancel(launch.span);
        (void)pitot_runtime_warn(runtime, "no memory to follow a launch, so its commands are not tied to their call");
    }
}

void id_join_withdraw(uint64_t id)
{
    take_lock();
    struct entry *entry = map_get(&entries, id);
    pitot_span span = entry && entry->list == &awaited ? discard(entry) : 0;
    drop_lock();
    cancel(span);
}

/* Records mostly come in the order of their launches, whose entries have left the cache by then. */
static struct entry *find_and_look_ahead(uint64_t id)
{
    struct entry *entry = awaited.oldest;
    if (!entry || entry->id != id)
        return map_get(&entries, id);
    const char *ahead = entry->newer ? (const char *)entry->newer->newer : NULL;
    for (size_t offset = 0; ahead && offset < sizeof *entry + CACHE_LINE_BYTES; offset += CACHE_LINE_BYTES)
        __builtin_prefetch(ahead + offset, 1);
    return entry;
}

/* Copies the launch, and takes over its span if that is still open. */
static void claim(uint64_t id, struct expected_launch *launch)
{
    take_lock();
    struct entry *entry = find_and_look_ahead(id);
    *launch = entry ? entry->launch : unknown_launch;
    if (entry) {
        struct list *list = &reported[launch->certainty];
        entry->launch.span = 0;
        detach(entry);
        append(list, entry);
        if (list->count > ID_JOIN_MAX_REPORTED) {
            discard(list->oldest);
            __builtin_prefetch(&entries.entries[map_home(&entries, list->oldest->id)], 1);
        }
    }
    drop_lock();
}

/* Member by member: the caller has just stored them, and a wider load would wait for that. */
static void complete(struct id_join_command *command, const struct id_join_record *record,
                     const struct expected_launch *launch)
{
    const struct id_join_command *expected = &launch->command;
    bool is_certain = launch->certainty == ID_JOIN_CERTAIN;
    const struct id_join_command *told = &record->command;
    command->device = told->device ? told->device : expected->device;
    command->queue = !told->queue && command->device == expected->device ? expected->queue : told->queue;
    command->direction = told->direction;
    command->name = told->name;
    command->bytes = is_certain && !told->bytes ? expected->bytes : told->bytes;
    const uint64_t *grid = is_certain && !told->grid[0] ? expected->grid : told->grid;
    const uint64_t *group = is_certain && !told->group[0] ? expected->group : told->group;
    for (size_t i = 0; i < COUNT_OF(command->grid); i++) {
        command->grid[i] = grid[i];
        command->group[i] = group[i];
    }
}

static bool are_alike(const struct id_join_command *left, const struct id_join_command *right)
{
    if (left->device != right->device || left->queue != right->queue || left->name != right->name)
        return false;
    if (!left->name)
        return left->direction == right->direction && left->bytes == right->bytes;
    return memcmp(left->grid, right->grid, sizeof left->grid) == 0 &&
           memcmp(left->group, right->group, sizeof left->group) == 0;
}

/* A launch of the same kernel must not begin twice: tools number the launches, and choose by that what to count. */
static void correct(struct expected_launch *launch, const struct id_join_command *command)
{
    if (launch->span && command->name && command->name == launch->command.name &&
        command->device == launch->command.device) {
        pitot_amendment amendment = {.size = sizeof amendment, .queue = command->queue};
        memcpy(amendment.grid, command->grid, sizeof amendment.grid);
        memcpy(amendment.group, command->group, sizeof amendment.group);
        (void)pitot_span_amend(launch->span, &amendment);
    } else {
        cancel(launch->span);
        launch->span = begin(command, &launch->origin);
    }
}

void id_join_report(const struct id_join_record *record)
{
    struct expected_launch launch;
    claim(record->id, &launch);
    struct id_join_command command;
    complete(&command, record, &launch);
    if (!launch.span || !are_alike(&command, &launch.command))
        correct(&launch, &command);
    if (record->attribute_count)
        (void)pitot_span_annotate(launch.span, record->attributes, record->attribute_count);
    if (record->state == PITOT_STATE_OPEN)
        return;
    uint64_t queued_ns = launch.queued_ns - record->start_ns < MAX_EARLY_START_NS ? record->start_ns : launch.queued_ns;
    const pitot_device_times times = {queued_ns, queued_ns, record->start_ns, record->end_ns};
    (void)pitot_span_end(launch.span, record->state, &times);
}

void id_join_note_dropped(uint64_t count)
{
    if (count)
        has_dropped = true;
    (void)pitot_runtime_note_loss(
        runtime, count, "the runtime dropped device records, so kernels or copies are missing or of unknown outcome");
}

void id_join_close(void)
{
    if (has_dropped)
        return;
    struct list withdrawn = {0};
    take_lock();
    for (struct entry *entry = awaited.oldest, *newer; entry; entry = newer) {
        newer = entry->newer;
        if (entry->launch.certainty == ID_JOIN_TENTATIVE) {
            detach(entry);
            map_remove(&entries, entry->id);
            append(&withdrawn, entry);
        }
    }
    drop_lock();
    while (withdrawn.oldest) {
        struct entry *entry = withdrawn.oldest;
        detach(entry);
        cancel(entry->launch.span);
        take_lock();
        (void)pitot_pool_free(pool, entry);
        drop_lock();
    }
}
