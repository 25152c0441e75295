#include <pitot/memory.h>

#include <pthread.h>
#include <sched.h>
#include <string.h>

#include "counting_allocator.h"
#include "testing.h"

static pitot_status create(pitot_pool_options options, pitot_pool **pool)
{
    options.size = sizeof options;
    return pitot_pool_create(&options, pool);
}

static void check_against_a_model(uint64_t seed)
{
    enum {
        MOST = 700
    };
    struct ledger ledger = {0};
    size_t size = 1 + random_below(&seed, 200);
    size_t alignment = (size_t)1 << random_below(&seed, 9);
    pitot_pool_options options = {
        .object_size = size,
        .alignment = alignment,
        .block_size = size + random_below(&seed, 5000),
        .max_blocks = random_below(&seed, 2) * (1 + random_below(&seed, 8)),
        .allocator = counting_allocator(&ledger),
    };
    size_t cap = options.max_blocks * ((options.block_size - size) / roundup(size, alignment) + 1);
    pitot_pool *pool;
    assert_int_equal(create(options, &pool), PITOT_OK);

    unsigned char *live[MOST];
    size_t count = 0;
    for (int step = 0; step < 5000; step++) {
        if (count < MOST && random_below(&seed, 100) < (step % 2000 < 1200 ? 80U : 20U)) {
            void *object;
            bool is_full = cap && count == cap;
            assert_int_equal(pitot_pool_allocate(pool, &object), is_full ? PITOT_ERROR_LIMIT : PITOT_OK);
            assert_int_equal((uintptr_t)object % alignment, 0);
            if (!is_full)
                live[count++] = memset(object, (int)((uintptr_t)object % 251), size);
        } else if (count) {
            size_t index = random_below(&seed, count);
            assert_true(live[index][0] == (uintptr_t)live[index] % 251 && live[index][size - 1] == live[index][0]);
            for (size_t other = 0; other < index; other++)
                assert_ptr_not_equal(live[other], live[index]);
            assert_int_equal(pitot_pool_free(pool, live[index]), PITOT_OK);
            live[index] = live[--count];
        }
    }
    assert_int_equal(pitot_pool_destroy(pool), PITOT_OK); /* with objects live */
    assert_int_equal(ledger.live_bytes, 0);
}

TEST(objects_are_aligned_distinct_and_capped_exactly)
{
    for (uint64_t seed = 0; seed < 60; seed++)
        check_against_a_model(seed);
}

TEST(reserved_blocks_come_first_and_a_failing_allocator_is_reported)
{
    struct ledger ledger = {.limit = 2};
    pitot_pool_options options = {.object_size = 64, .block_size = 64, .reserved_blocks = 2};
    options.allocator = counting_allocator(&ledger);
    pitot_pool *pool;
    void *object;
    assert_int_equal(create(options, &pool), PITOT_OK);
    assert_int_equal(ledger.live_bytes, 128);
    assert_int_equal(pitot_pool_allocate(pool, &object), PITOT_OK);
    assert_int_equal(pitot_pool_allocate(pool, &object), PITOT_OK);
    assert_int_equal(pitot_pool_allocate(pool, &object), PITOT_ERROR_MEMORY);
    assert_null(object);
    assert_non_null(strstr(pitot_last_error(), "64 bytes"));
    pitot_pool_destroy(pool);

    ledger.limit = 3;
    assert_int_equal(create(options, &pool), PITOT_ERROR_MEMORY);
    assert_null(pool);
    assert_int_equal(ledger.live_bytes, 0);
}

TEST(the_object_size_is_fixed_by_the_first_allocation)
{
    pitot_pool *pool;
    void *first;
    void *second;
    assert_int_equal(create((pitot_pool_options){.object_size = 8, .reserved_blocks = 1}, &pool), PITOT_OK);
    assert_int_equal(pitot_pool_set_object_size(pool, 0), PITOT_ERROR_SIZE);
    assert_int_equal(pitot_pool_set_object_size(pool, 1 << 20), PITOT_ERROR_SIZE);
    assert_int_equal(pitot_pool_set_object_size(pool, 1024), PITOT_OK);
    pitot_pool_allocate(pool, &first);
    pitot_pool_allocate(pool, &second);
    assert_int_equal((char *)second - (char *)first, 1024);
    assert_int_equal(pitot_pool_set_object_size(pool, 8), PITOT_ERROR_STATE);
    pitot_pool_destroy(pool);
}

TEST(bad_options_and_stale_pools_are_refused)
{
    pitot_pool *pool;
    void *object;
    assert_int_equal(create((pitot_pool_options){0}, &pool), PITOT_ERROR_SIZE);
    assert_int_equal(create((pitot_pool_options){.object_size = 65, .block_size = 64}, &pool), PITOT_ERROR_SIZE);
    assert_int_equal(create((pitot_pool_options){.object_size = SIZE_MAX, .block_size = SIZE_MAX}, &pool),
                     PITOT_ERROR_SIZE);
    assert_int_equal(create((pitot_pool_options){.object_size = 8, .reserved_blocks = SIZE_MAX}, &pool),
                     PITOT_ERROR_SIZE);
    assert_int_equal(create((pitot_pool_options){.object_size = 8, .alignment = 24}, &pool), PITOT_ERROR_ARGUMENT);
    assert_int_equal(create((pitot_pool_options){.object_size = 8, .allocator.allocate = counted_allocate}, &pool),
                     PITOT_ERROR_ARGUMENT);
    assert_int_equal(pitot_pool_create(NULL, &pool), PITOT_ERROR_ARGUMENT);

    struct {
        pitot_pool_options known;
        uint64_t tail;
    } newer = {{.size = sizeof newer, .object_size = 8}, 1};
    assert_int_equal(pitot_pool_create(&newer.known, &pool), PITOT_ERROR_UNSUPPORTED);
    newer.tail = 0;
    assert_int_equal(pitot_pool_create(&newer.known, &pool), PITOT_OK);
    assert_int_equal(pitot_pool_allocate(pool, NULL), PITOT_ERROR_ARGUMENT);
    assert_int_equal(pitot_pool_allocate(pool, &object), PITOT_OK);
    assert_int_equal(pitot_pool_free(pool, NULL), PITOT_ERROR_ARGUMENT);
    assert_int_equal(pitot_pool_destroy(pool), PITOT_OK);
    assert_int_equal(pitot_pool_free(pool, object), PITOT_ERROR_HANDLE);
    assert_int_equal(pitot_pool_allocate(pool, &object), PITOT_ERROR_HANDLE);
    assert_int_equal(pitot_pool_destroy(pool), PITOT_ERROR_HANDLE);
    assert_int_equal(pitot_pool_allocate(NULL, &object), PITOT_ERROR_ARGUMENT);
}

enum {
    HANDED_OVER = 300000,
    MAILBOXES = 256
};
static pitot_pool *shared_pool;
static _Atomic(int *) mailboxes[MAILBOXES];

static void *free_what_arrives(void *wrong)
{
    for (int i = 0; i < HANDED_OVER; i++) {
        int *object;
        while (!(object = atomic_exchange(&mailboxes[i % MAILBOXES], NULL)))
            sched_yield();
        *(int *)wrong += *object != i || pitot_pool_free(shared_pool, object) != PITOT_OK;
    }
    return NULL;
}

TEST(objects_freed_by_another_thread_are_used_again)
{
    struct ledger ledger = {0};
    assert_int_equal(
        create((pitot_pool_options){.object_size = 64, .allocator = counting_allocator(&ledger)}, &shared_pool),
        PITOT_OK);
    int wrong = 0;
    pthread_t thread;
    pthread_create(&thread, NULL, free_what_arrives, &wrong);
    for (int i = 0; i < HANDED_OVER; i++) {
        void *object;
        assert_int_equal(pitot_pool_allocate(shared_pool, &object), PITOT_OK);
        *(int *)object = i;
        while (mailboxes[i % MAILBOXES])
            sched_yield();
        mailboxes[i % MAILBOXES] = object;
    }
    pthread_join(thread, NULL);
    assert_int_equal(wrong, 0);
    assert_int_equal(ledger.allocations, 1);
    pitot_pool_destroy(shared_pool);
}

RUN_TESTS(cmocka_unit_test(objects_are_aligned_distinct_and_capped_exactly),
          cmocka_unit_test(reserved_blocks_come_first_and_a_failing_allocator_is_reported),
          cmocka_unit_test(the_object_size_is_fixed_by_the_first_allocation),
          cmocka_unit_test(bad_options_and_stale_pools_are_refused),
          cmocka_unit_test(objects_freed_by_another_thread_are_used_again))
