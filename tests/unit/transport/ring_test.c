#include "transport/ring.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "testing.h"

enum {
    CHUNKS = 8,
    CHUNK_BYTES = 128,
    PER_CHUNK = CHUNK_BYTES / sizeof(uint64_t),
    WRITERS = 5,
    PER_WRITER = 200000,
};

static alignas(CACHE_LINE_BYTES) char memory[4096];
static struct ring ring;
static struct ring_reader reader;
static uint64_t received[WRITERS];
static uint64_t out_of_order;

static int set_up(void **state)
{
    (void)state;
    memset(memory, 0, sizeof memory);
    memset(received, 0, sizeof received);
    out_of_order = 0;
    ring_attach(&ring, memory, CHUNKS, CHUNK_BYTES);
    return ring_memory_bytes(CHUNKS, CHUNK_BYTES) > sizeof memory || !ring_reader_open(&reader, &ring);
}

static int tear_down(void **state)
{
    (void)state;
    ring_reader_close(&reader);
    return 0;
}

static bool put(struct ring_writer *writer, uint32_t id, uint64_t number, uint64_t patience_ns)
{
    if (!ring_has_room(writer, sizeof number) && !ring_renew(&ring, writer, id, patience_ns))
        return false;
    memcpy(ring_cursor(writer), &number, sizeof number);
    ring_commit(writer, sizeof number);
    return true;
}

static void expect_counting(uint32_t id, const void *bytes, size_t size, void *user)
{
    (void)user;
    for (size_t i = 0; i < size / sizeof(uint64_t); i++)
        out_of_order += ((const uint64_t *)bytes)[i] != received[id]++;
}

TEST(a_partial_chunk_is_delivered_once)
{
    struct ring_writer writer = {0};
    for (uint64_t number = 0; number < 1000; number++) {
        assert_true(put(&writer, 0, number, 0));
        ring_drain(&reader, expect_counting, NULL);
        ring_drain(&reader, expect_counting, NULL);
        assert_int_equal(received[0], number + 1);
    }
    assert_int_equal(out_of_order, 0);
}

static void *write_counting(void *id)
{
    struct ring_writer writer = {0};
    uint64_t seed = (uintptr_t)id;
    for (uint64_t number = 0; number < PER_WRITER; number++) {
        put(&writer, (uint32_t)(uintptr_t)id, number, UINT64_MAX);
        if (random_below(&seed, 100) == 0)
            ring_seal(&writer);
    }
    ring_seal(&writer);
    return NULL;
}

TEST(waiting_writers_lose_nothing_and_keep_their_order)
{
    pthread_t threads[WRITERS];
    for (uintptr_t id = 0; id < WRITERS; id++)
        pthread_create(&threads[id], NULL, write_counting, (void *)id);
    for (size_t id = 0; id < WRITERS; id++) {
        while (received[id] < PER_WRITER) {
            ring_drain(&reader, expect_counting, NULL);
            ring_wait(&reader, NS_PER_MS);
        }
        pthread_join(threads[id], NULL);
    }
    assert_int_equal(out_of_order, 0);
}

TEST(a_writer_gives_up_on_a_stalled_reader_and_resumes_with_it)
{
    struct ring_writer writer = {0};
    uint64_t number = 0;
    while (put(&writer, 0, number, NS_PER_MS))
        number++;
    assert_int_equal(number, CHUNKS * PER_CHUNK);
    assert_false(put(&writer, 0, number, UINT64_MAX)); /* at once, or this would hang */
    ring_drain(&reader, expect_counting, NULL);
    assert_true(put(&writer, 0, number, 0));
    ring_drain(&reader, expect_counting, NULL);
    assert_int_equal(received[0], number + 1);
    assert_int_equal(out_of_order, 0);
}

static void expect_inside(uint32_t id, const void *bytes, size_t size, void *user)
{
    (void)id;
    (void)user;
    size_t offset = (size_t)((const char *)bytes - ring.data);
    assert_true(offset < (size_t)CHUNKS * CHUNK_BYTES && offset % CHUNK_BYTES + size <= CHUNK_BYTES);
}

TEST(a_scribbled_ring_is_never_read_out_of_bounds)
{
    uint64_t seed = 7;
    for (int round = 0; round < 20000; round++) {
        uint32_t word = (uint32_t)random_magnitude(&seed);
        memcpy(memory + random_below(&seed, (uint64_t)(ring.data - memory) / 4) * 4, &word, sizeof word);
        ring_drain(&reader, expect_inside, NULL);
    }
    assert_true(reader.damaged_chunks > 0);
}

RUN_TESTS(cmocka_unit_test_setup_teardown(a_partial_chunk_is_delivered_once, set_up, tear_down),
          cmocka_unit_test_setup_teardown(waiting_writers_lose_nothing_and_keep_their_order, set_up, tear_down),
          cmocka_unit_test_setup_teardown(a_writer_gives_up_on_a_stalled_reader_and_resumes_with_it, set_up, tear_down),
          cmocka_unit_test_setup_teardown(a_scribbled_ring_is_never_read_out_of_bounds, set_up, tear_down))
