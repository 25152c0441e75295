/* Samples. They are kept in a cache with their arrays and their storage, so a steady run allocates nothing. */
#include "core/samples.h"

#include <math.h>
#include <string.h>

#include "base/lock.h"
#include "core/contexts.h"
#include "core/plans.h"

struct delivery {
    context_set context;
    pitot_profile *profile;
    const struct plan *plan;
};

struct sample {
    struct sample *next_idle;
    struct sample *next_made; /* so that a leak checker finds each, also one that is in flight at exit */
    ARRAY(struct delivery) deliveries;
    request_list requests; /* of all its profiles */
    ARRAY(pitot_reading) readings;
    pitot_sample view;
    uint64_t *storage; /* from the store: the counts, and then room to evaluate one profile */
    size_t storage_words;
    double *values;
};

static struct {
    struct lock lock; /* guards the lists; a leaf */
    struct sample *idle;
    struct sample *made;
    pitot_store *store; /* made under the core lock */
} cache;

void samples_before_fork(void)
{
    lock_take(&cache.lock);
}

void samples_after_fork(void)
{
    lock_drop(&cache.lock);
}

static struct sample *take_sample(void)
{
    lock_take(&cache.lock);
    struct sample *sample = cache.idle;
    if (sample)
        cache.idle = sample->next_idle;
    lock_drop(&cache.lock);
    if (sample || !(sample = calloc(1, sizeof *sample)))
        return sample;
    lock_take(&cache.lock);
    sample->next_made = cache.made;
    cache.made = sample;
    lock_drop(&cache.lock);
    return sample;
}

static void return_sample(struct sample *sample)
{
    sample->deliveries.count = sample->requests.count = sample->readings.count = 0;
    lock_take(&cache.lock);
    sample->next_idle = cache.idle;
    cache.idle = sample;
    lock_drop(&cache.lock);
}

static void *allocate_storage(size_t bytes, void *user)
{
    (void)user;
    return aligned_alloc(CACHE_LINE_BYTES, bytes);
}

static bool release_storage(void *block, size_t bytes, void *user)
{
    (void)bytes;
    (void)user;
    free(block);
    return true;
}

static COLD bool grow_storage(struct sample *sample, size_t words)
{
    static const pitot_store_options backend = {sizeof backend, allocate_storage, release_storage, NULL, SIZE_MAX};
    pthread_mutex_lock(&core.lock);
    if (!cache.store)
        (void)pitot_store_create(&backend, &cache.store);
    pitot_store *store = cache.store;
    pthread_mutex_unlock(&core.lock);

    if (sample->storage)
        (void)pitot_store_release(store, sample->storage);
    void *block;
    bool has_block = pitot_store_acquire(store, (intptr_t)sample, words * sizeof(uint64_t), &block) == PITOT_OK;
    sample->storage = block;
    sample->storage_words = has_block ? words : 0;
    return has_block;
}

static bool choose_profiles(struct sample *sample, context_set listeners, pitot_record *dispatch,
                            const uint64_t *external_ids)
{
    for (; listeners; listeners &= listeners - 1) {
        const pitot_context *context = &core.contexts[__builtin_ctzll(listeners)];
        const struct profile_set *set = context->profiles;
        dispatch->external_id = external_ids ? external_ids[context->tool->index] : 0;
        const pitot_profile *chosen = set->choose ? set->choose(dispatch, set->user) : NULL;
        uint32_t count = atomic_load_explicit(&set->count, memory_order_acquire);
        size_t count_before = sample->deliveries.count;
        for (uint32_t i = 0; i < count; i++) {
            if ((!set->choose || set->profiles[i] == chosen) &&
                !array_push(&sample->deliveries, (struct delivery){listeners & -listeners, set->profiles[i], NULL}))
                return false;
        }
        if (UNLIKELY(chosen && sample->deliveries.count == count_before))
            (void)pitot_runtime_warn(runtime_of(dispatch),
                                     "choose_profile returned a profile that its context does not hold");
    }
    return true;
}

/* Keeps the deliveries that the device can count together. */
static void gather_requests(struct sample *sample, const pitot_device *device)
{
    size_t kept = 0;
    ARRAY_EACH (delivery, &sample->deliveries) {
        const struct plan *plan = delivery->plan = plan_for(delivery->profile, device);
        if (!plan || !plan->counts)
            continue;
        if (requests_merge(&sample->requests, plan->requests.items, plan->requests.count, plan->source))
            sample->deliveries.items[kept++] = *delivery;
        else
            (void)pitot_runtime_warn(device->runtime, "a device cannot count several profiles at once, so the later "
                                                      "ones are left out; choose one for each dispatch");
    }
    sample->deliveries.count = kept;
}

static bool arm(struct sample *sample, const struct source *source)
{
    size_t count_words = 0;
    size_t value_words = 0;
    ARRAY_EACH (request, &sample->requests)
        count_words += source_counter(source, request->counter)->shape.count;
    ARRAY_EACH (delivery, &sample->deliveries)
        value_words = MAX(value_words, (size_t)delivery->plan->layout.value_count + delivery->plan->workspace_size);
    size_t words = count_words + value_words;
    if ((words > sample->storage_words && !grow_storage(sample, words)) ||
        !array_reserve(&sample->readings, sample->requests.count))
        return false;

    uint64_t *counts = sample->storage;
    for (size_t i = 0; i < count_words; i++)
        counts[i] = PITOT_COUNT_UNKNOWN;
    ARRAY_EACH (request, &sample->requests) {
        sample->readings.items[sample->readings.count++] =
            (pitot_reading){request->counter, request->accumulation, counts};
        counts += source_counter(source, request->counter)->shape.count;
    }
    sample->values = (double *)counts;
    sample->view = (pitot_sample){sample->readings.items, sample->readings.count};
    return true;
}

struct sample *sample_begin(struct thread *thread, const pitot_device *device, pitot_record *dispatch,
                            context_set listeners, const uint64_t *external_ids)
{
    int saved_errno = *thread->errno_address;
    struct sample *sample = take_sample();
    struct section section = section_enter(thread);
    listeners = section_admit(&section, listeners) & atomic_load_explicit(&core.started, memory_order_acquire);
    bool has_memory = sample && choose_profiles(sample, listeners, dispatch, external_ids);
    section_leave(&section);
    if (has_memory)
        gather_requests(sample, device);
    bool is_wanted = has_memory && sample->deliveries.count;
    if (is_wanted)
        has_memory = arm(sample, device_source(device));
    if (!has_memory)
        (void)pitot_runtime_warn(device->runtime, "no memory to count a dispatch");
    if (sample && !(is_wanted && has_memory))
        return_sample(sample);
    *thread->errno_address = saved_errno;
    return is_wanted && has_memory ? sample : NULL;
}

const pitot_sample *sample_readings(const struct sample *sample)
{
    return sample->view.reading_count ? &sample->view : NULL;
}

static void read_counts(const struct sample *sample, const struct plan *plan)
{
    for (size_t index = 0; index < plan->requests.count; index++) {
        const pitot_metric_description *counter = plan->layout.counters[index];
        const uint64_t *counts =
            sample->readings.items[requests_find(&sample->requests, plan->requests.items[index])].counts;
        for (uint32_t i = 0; i < counter->count; i++)
            sample->values[counter->first + i] = counts[i] == PITOT_COUNT_UNKNOWN ? NAN : (double)counts[i];
    }
}

static void deliver(const struct sample *sample, struct thread *thread, pitot_record *dispatch,
                    const uint64_t *external_ids)
{
    struct section section = section_enter(thread);
    pitot_record record = *dispatch;
    record.kind = PITOT_KIND_COUNTERS;
    ARRAY_EACH (delivery, &sample->deliveries) {
        const pitot_context *context = &core.contexts[__builtin_ctzll(delivery->context)];
        dispatch->external_id = external_ids ? external_ids[context->tool->index] : 0;
        read_counts(sample, delivery->plan);
        plan_evaluate(delivery->plan, dispatch, sample->values);
        record.id = section_new_id(&section);
        record.counters = (pitot_counter_details){dispatch, delivery->profile, &delivery->plan->layout, sample->values};
        deliver_end(delivery->context, &record, external_ids);
    }
    section_leave(&section);
}

void sample_end(struct sample *sample, struct thread *thread, pitot_record *dispatch, const uint64_t *external_ids)
{
    if (thread && dispatch->state == PITOT_STATE_DONE)
        deliver(sample, thread, dispatch, external_ids);
    return_sample(sample);
}
