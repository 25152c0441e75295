#include <pitot/memory.h>

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "testing.h"

static struct {
    _Atomic size_t live_bytes;
    bool fails_to_allocate;
    bool fails_to_release;
    bool uses_the_store;
} backend;

static pitot_store *store;
static char logged[1024];

static void *allocate(size_t size, void *user)
{
    (void)user;
    if (backend.uses_the_store) /* which would hang under the store's lock */
        assert_int_equal(pitot_store_release(store, &backend), PITOT_ERROR_HANDLE);
    if (backend.fails_to_allocate)
        return NULL;
    sched_yield();
    backend.live_bytes += size;
    return calloc(size, 1);
}

static bool release(void *block, size_t size, void *user)
{
    (void)user;
    if (backend.uses_the_store)
        assert_int_equal(pitot_store_release(store, &backend), PITOT_ERROR_HANDLE);
    backend.live_bytes -= size;
    free(block);
    return !backend.fails_to_release;
}

static void keep_message(pitot_log_level level, const char *message, void *user)
{
    (void)user;
    snprintf(logged, sizeof logged, "%d %s", (int)level, message);
}

static int set_up(void **state)
{
    (void)state;
    memset(&backend, 0, sizeof backend);
    logged[0] = '\0';
    pitot_log_set(PITOT_LOG_WARNING, keep_message, NULL);
    pitot_store_options options = {.size = sizeof options, .allocate = allocate, .release = release};
    return pitot_store_create(&options, &store) != PITOT_OK;
}

struct modelled {
    void *block;
    size_t bytes;
    int references;
};

static void acquire_like_the_model(struct modelled *model, int64_t key, size_t size)
{
    void *block;
    bool fits = !model->references || size <= model->bytes;
    assert_int_equal(pitot_store_acquire(store, key, size, &block), fits ? PITOT_OK : PITOT_ERROR_SIZE);
    if (!model->references)
        *model = (struct modelled){block, (size + 63) / 64 * 64, 0};
    assert_ptr_equal(block, fits ? model->block : NULL);
    model->references += fits;
}

TEST(the_store_agrees_with_a_model)
{
    enum {
        KEYS = 40
    };
    struct modelled models[KEYS] = {{0}};
    uint64_t seed = 1;
    backend.uses_the_store = true;
    for (int step = 0; step < 30000; step++) {
        size_t index = random_below(&seed, KEYS);
        struct modelled *model = &models[index];
        if (model->references && random_below(&seed, 2)) {
            assert_int_equal(pitot_store_release(store, model->block), PITOT_OK);
            if (--model->references == 0)
                assert_int_equal(pitot_store_release(store, model->block), PITOT_ERROR_HANDLE);
        } else {
            acquire_like_the_model(model, (int64_t)index - KEYS / 2, 1 + random_below(&seed, 300));
        }
        size_t bytes = 0;
        for (size_t i = 0; i < KEYS; i++)
            bytes += models[i].references ? models[i].bytes : 0;
        assert_int_equal(backend.live_bytes, bytes);
    }
    assert_true(backend.live_bytes > 0);
    assert_int_equal(pitot_store_destroy(store), PITOT_OK);
    assert_int_equal(backend.live_bytes, 0);
}

TEST(bad_sizes_handles_and_backends_give_a_status)
{
    void *block;
    assert_int_equal(pitot_store_acquire(store, 1, 0, &block), PITOT_ERROR_SIZE);
    assert_int_equal(pitot_store_acquire(store, 1, SIZE_MAX - 62, &block), PITOT_ERROR_SIZE);
    assert_int_equal(pitot_store_acquire(store, 1, 8, NULL), PITOT_ERROR_ARGUMENT);
    assert_int_equal(pitot_store_acquire(NULL, 1, 8, &block), PITOT_ERROR_ARGUMENT);
    assert_int_equal(pitot_store_release(store, NULL), PITOT_ERROR_HANDLE);
    backend.fails_to_allocate = true;
    assert_int_equal(pitot_store_acquire(store, 1, 8, &block), PITOT_ERROR_MEMORY);
    assert_non_null(strstr(pitot_last_error(), "64 bytes"));

    backend.fails_to_allocate = false;
    backend.fails_to_release = true;
    assert_int_equal(pitot_store_acquire(store, 1, 8, &block), PITOT_OK);
    assert_int_equal(pitot_store_release(store, block), PITOT_ERROR_EXTERNAL);
    assert_non_null(strstr(logged, "failed to free"));
    assert_int_equal(pitot_store_acquire(store, 1, 128, &block), PITOT_OK);
    assert_int_equal(pitot_store_destroy(store), PITOT_ERROR_EXTERNAL);
    assert_int_equal(pitot_store_acquire(store, 1, 8, &block), PITOT_ERROR_HANDLE);
    assert_int_equal(pitot_store_destroy(store), PITOT_ERROR_HANDLE);
    assert_int_equal(pitot_store_create(&(pitot_store_options){.size = sizeof(pitot_store_options)}, &store),
                     PITOT_ERROR_ARGUMENT);
}

TEST(large_blocks_are_warned_of_and_the_debug_log_has_every_use)
{
    void *block;
    assert_int_equal(pitot_store_acquire(store, 1, 2 << 20, &block), PITOT_OK);
    assert_string_equal(logged, "");
    assert_int_equal(pitot_store_acquire(store, 2, (2 << 20) + 1, &block), PITOT_OK);
    assert_non_null(strstr(logged, "0 the key 2 asks for 2097216 bytes"));
    pitot_log_set(PITOT_LOG_DEBUG, keep_message, NULL);
    pitot_store_acquire(store, 2, 1, &block);
    assert_non_null(strstr(logged, "1 store: acquired key 2"));
    pitot_store_release(store, block);
    assert_non_null(strstr(logged, "1 store: released key 2"));
    pitot_store_destroy(store);
}

static void *share_a_few_keys(void *wrong)
{
    for (int64_t i = 0; i < 20000; i++) {
        void *first = NULL;
        void *second = NULL;
        bool is_right = pitot_store_acquire(store, i % 3, 8, &first) == PITOT_OK &&
                        pitot_store_acquire(store, i % 3, 8, &second) == PITOT_OK && first == second &&
                        pitot_store_release(store, first) == PITOT_OK && pitot_store_release(store, second) == PITOT_OK;
        *(atomic_int *)wrong += !is_right;
    }
    return NULL;
}

TEST(threads_that_race_for_a_key_share_one_block)
{
    pthread_t threads[4];
    atomic_int wrong = 0;
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_create(&threads[i], NULL, share_a_few_keys, &wrong);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(wrong, 0);
    assert_int_equal(backend.live_bytes, 0);
    pitot_store_destroy(store);
}

RUN_TESTS(cmocka_unit_test_setup(the_store_agrees_with_a_model, set_up),
          cmocka_unit_test_setup(bad_sizes_handles_and_backends_give_a_status, set_up),
          cmocka_unit_test_setup(large_blocks_are_warned_of_and_the_debug_log_has_every_use, set_up),
          cmocka_unit_test_setup(threads_that_race_for_a_key_share_one_block, set_up))
