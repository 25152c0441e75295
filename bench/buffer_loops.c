/* Writes of 32 bytes from several threads: to a tool's buffer, and to a double buffer under one mutex. Both have 1 MiB
 * and lose nothing, and both consumers read a word of each record. */
#include <pthread.h>
#include <stdlib.h>

#include <pitot/tool.h>

#include "sdk_loop.h"

enum {
    MAX_THREADS = 8,
    HALF_ENTRIES = 16384,
};

struct entry {
    uint64_t words[4];
};

static long count_each;
static volatile uint64_t consumed;
static pitot_buffer *buffer;

static struct {
    pthread_mutex_t lock;
    struct entry halves[2][HALF_ENTRIES];
    size_t half;
    size_t count;
} locked = {.lock = PTHREAD_MUTEX_INITIALIZER};

__attribute__((unused)) static void on_batch(const pitot_record *const *records, size_t count, void *user)
{
    (void)user;
    for (size_t i = 0; i < count; i++)
        consumed = *(const uint64_t *)records[i]->data.bytes;
}

/* Only one build of the program is a tool, since the other loops are measured with none. */
#ifdef IS_TOOL
pitot_status pitot_tool_initialize(pitot_tool *tool)
{
    return pitot_buffer_create(
        tool, &(pitot_buffer_options){.size = sizeof(pitot_buffer_options), .on_batch = on_batch}, &buffer);
}
#endif

static void *write_to_pitot(void *unused)
{
    struct entry entry = {{0}};
    for (long i = count_each; i > 0; i--) {
        if (pitot_buffer_write(buffer, &entry, sizeof entry) != PITOT_OK)
            exit(EXIT_FAILURE);
    }
    return unused;
}

/* The writer that fills a half reads it, outside the lock, which spares this side a consumer's wake-ups. */
static void *write_under_mutex(void *unused)
{
    struct entry entry = {{0}};
    for (long i = count_each; i > 0; i--) {
        pthread_mutex_lock(&locked.lock);
        const struct entry *half = locked.halves[locked.half];
        locked.halves[locked.half][locked.count++] = entry;
        bool is_full = locked.count == HALF_ENTRIES;
        if (is_full) {
            locked.half ^= 1;
            locked.count = 0;
        }
        pthread_mutex_unlock(&locked.lock);
        for (size_t index = 0; is_full && index < HALF_ENTRIES; index++)
            consumed = half[index].words[0];
    }
    return unused;
}

static void run(void *(*body)(void *), int thread_count, long count)
{
    pthread_t threads[MAX_THREADS];
    count_each = count;
    for (int i = 0; i < thread_count; i++)
        pthread_create(&threads[i], NULL, body, NULL);
    for (int i = 0; i < thread_count; i++)
        pthread_join(threads[i], NULL);
    if (body == write_to_pitot)
        pitot_buffer_flush(buffer);
}

static void buffer_2(long count)
{
    run(write_to_pitot, 2, count);
}

static void buffer_8(long count)
{
    run(write_to_pitot, 8, count);
}

static void mutex_2(long count)
{
    run(write_under_mutex, 2, count);
}

static void mutex_8(long count)
{
    run(write_under_mutex, 8, count);
}

const struct loop buffer_loops[] = {LOOP(buffer_2), LOOP(buffer_8), LOOP(mutex_2), LOOP(mutex_8), {0}};
