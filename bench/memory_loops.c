/* The pool beside mimalloc, with 64-byte objects, and the keyed store beside a hash map under a mutex. */
#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

#include <pitot/memory.h>

#include "base/compiler.h"
#include "base/map.h"
#include "sdk_loop.h"

enum {
    OBJECT_BYTES = 64,
    BATCH = 10000,
    HANDOVER = 1000,
    MAILBOXES = 4,
    KEYS = 1024,
};

static pitot_pool *pool;
static pitot_store *store;
static void *(*mi_malloc)(size_t size);
static void (*mi_free)(void *object);
static pthread_mutex_t map_lock = PTHREAD_MUTEX_INITIALIZER;
static struct map map;
static void *objects[BATCH];
static atomic_bool is_mailbox_full[MAILBOXES];
static long count_to_free;

static void *allocate_block(size_t size, void *user)
{
    (void)user;
    return calloc(1, size);
}

static bool release_block(void *block, size_t size, void *user)
{
    (void)size;
    (void)user;
    free(block);
    return true;
}

static void *do_nothing(void *unused)
{
    return unused;
}

/* mimalloc is opened, not linked, so that it does not become everyone's malloc. */
__attribute__((constructor)) static void set_up(void)
{
    void *library = dlopen("libmimalloc.so.2", RTLD_NOW | RTLD_LOCAL);
    if (!library)
        exit(EXIT_FAILURE);
    mi_malloc = (void *(*)(size_t))dlsym(library, "mi_malloc");
    mi_free = (void (*)(void *))dlsym(library, "mi_free");
    pitot_pool_create(&(pitot_pool_options){.size = sizeof(pitot_pool_options), .object_size = OBJECT_BYTES}, &pool);
    pitot_store_create(&(pitot_store_options){sizeof(pitot_store_options), allocate_block, release_block, NULL, 0},
                       &store);
    for (int64_t key = 0; key < KEYS; key++) {
        void *block;
        pitot_store_acquire(store, key, OBJECT_BYTES, &block);
        map_put(&map, (uint64_t)key, block);
    }
    /* Until a process has had a second thread, glibc's mutexes skip their atomic instructions. */
    pthread_t thread;
    pthread_create(&thread, NULL, do_nothing, NULL);
    pthread_join(thread, NULL);
}

/* Each object is written to, as any user would. */
static ALWAYS_INLINE void take(bool from_pool, void **object)
{
    if (from_pool)
        pitot_pool_allocate(pool, object);
    else
        *object = mi_malloc(OBJECT_BYTES);
    *(volatile char *)*object = 1;
}

static ALWAYS_INLINE void give(bool to_pool, void *object)
{
    if (to_pool)
        pitot_pool_free(pool, object);
    else
        mi_free(object);
}

static ALWAYS_INLINE void in_batches(bool uses_pool, long batch, long count)
{
    for (long done = 0; done < count; done += batch) {
        for (long i = 0; i < batch; i++)
            take(uses_pool, &objects[i]);
        for (long i = 0; i < batch; i++)
            give(uses_pool, objects[i]);
    }
}

static ALWAYS_INLINE void use_mailboxes(bool uses_pool, bool is_freeing, long count)
{
    for (long round = 0; round < count / HANDOVER; round++) {
        while (is_mailbox_full[round % MAILBOXES] != is_freeing)
            sched_yield();
        void **mailbox = &objects[round % MAILBOXES * HANDOVER];
        for (long i = 0; i < HANDOVER; i++) {
            if (is_freeing)
                give(uses_pool, mailbox[i]);
            else
                take(uses_pool, &mailbox[i]);
        }
        is_mailbox_full[round % MAILBOXES] = !is_freeing;
    }
}

#define LOOPS_OF(name, uses_pool)                             \
    static void name##_pair(long count)                       \
    {                                                         \
        in_batches(uses_pool, 1, count);                      \
    }                                                         \
    static void name##_batch(long count)                      \
    {                                                         \
        in_batches(uses_pool, BATCH, count);                  \
    }                                                         \
    static void *name##_free_all(void *unused)                \
    {                                                         \
        use_mailboxes(uses_pool, true, count_to_free);        \
        return unused;                                        \
    }                                                         \
    static void name##_across(long count)                     \
    {                                                         \
        pthread_t thread;                                     \
        count_to_free = count;                                \
        pthread_create(&thread, NULL, name##_free_all, NULL); \
        use_mailboxes(uses_pool, false, count);               \
        pthread_join(thread, NULL);                           \
    }

LOOPS_OF(pool, true)
LOOPS_OF(mimalloc, false)

static void store_hit(long count)
{
    void *block;
    for (long i = 0; i < count; i++)
        pitot_store_acquire(store, i * 7 % KEYS, OBJECT_BYTES, &block);
}

static void map_hit(long count)
{
    for (long i = 0; i < count; i++) {
        pthread_mutex_lock(&map_lock);
        long *references = map_get(&map, (uint64_t)(i * 7 % KEYS));
        if (references)
            ++*references;
        pthread_mutex_unlock(&map_lock);
    }
}

const struct loop memory_loops[] = {
    LOOP(pool_pair),     LOOP(pool_batch),     LOOP(pool_across),
    LOOP(mimalloc_pair), LOOP(mimalloc_batch), LOOP(mimalloc_across),
    LOOP(store_hit),     LOOP(map_hit),        {0},
};
