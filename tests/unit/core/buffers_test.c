#include <pitot/runtime.h>
#include <pitot/tool.h>

#include <pthread.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "counting_allocator.h"
#include "testing.h"

enum {
    MAX_WRITERS = 200
};

struct message {
    uint32_t writer;
    uint32_t number;
    char padding[200];
};

static pitot_tool *tool;
static pitot_runtime *runtime;
static pitot_buffer *buffer;
static struct ledger ledger;
static struct seen {
    _Atomic uint64_t records;
    _Atomic uint64_t faults;
    uint32_t next[MAX_WRITERS];
    void (*hook)(const pitot_record *record);
} seen;

pitot_status pitot_tool_initialize(pitot_tool *given)
{
    tool = given;
    return PITOT_OK;
}

static void on_batch(const pitot_record *const *records, size_t count, void *user)
{
    (void)user;
    seen.faults += count == 0;
    for (size_t i = 0; i < count; i++) {
        if (records[i]->kind == PITOT_KIND_DATA) {
            const struct message *message = records[i]->data.bytes;
            seen.faults += message->number < seen.next[message->writer];
            seen.next[message->writer] = message->number + 1;
        }
        if (seen.hook)
            seen.hook(records[i]);
        seen.records++;
    }
}

static pitot_status create(pitot_buffer_options options)
{
    static const pitot_parameter text = {"text", PITOT_TYPE_STRING};
    static const pitot_operation_info say = {.name = "say", .parameters = &text, .parameter_count = 1};
    pitot_runtime_register(&(pitot_runtime_info){sizeof(pitot_runtime_info), "own", 0, NULL, 0, &say, 1, &runtime});
    memset(&seen, 0, sizeof seen);
    options.size = sizeof options;
    options.on_batch = on_batch;
    options.allocator = counting_allocator(&ledger);
    return pitot_buffer_create(tool, &options, &buffer);
}

static void destroy(uint64_t expected)
{
    assert_int_equal(pitot_buffer_destroy(buffer), PITOT_OK);
    assert_int_equal(seen.records, expected);
    assert_int_equal(seen.faults, 0);
    assert_int_equal(ledger.live_bytes, 0);
}

static pitot_status put(uint32_t writer, uint32_t number)
{
    uint64_t seed = (uint64_t)writer << 32 | number;
    struct message message = {.writer = writer, .number = number};
    return pitot_buffer_write(buffer, &message, offsetof(struct message, padding) + random_below(&seed, 200));
}

TEST(flush_returns_after_delivery_at_every_fill)
{
    for (uint32_t count = 0; count < 60; count++) { /* about 20 fill it */
        assert_int_equal(create((pitot_buffer_options){.bytes = 4096}), PITOT_OK);
        for (uint32_t round = 0; round < 2; round++) {
            assert_int_equal(pitot_buffer_flush(buffer), PITOT_OK);
            assert_int_equal(seen.records, round * count);
            for (uint32_t i = 0; i < count; i++)
                assert_int_equal(put(0, round * count + i), PITOT_OK);
        }
        destroy(2 * count);
    }
}

static pthread_barrier_t barrier;
static _Atomic uint64_t accepted;

/* Halfway it stands idle with a chunk in hand, until every other writer has come as far. */
static void *write_many(void *writer)
{
    for (uint32_t number = 0; number < 100; number++) {
        accepted += put((uint32_t)(uintptr_t)writer, number) == PITOT_OK;
        if (number == 50)
            pthread_barrier_wait(&barrier);
    }
    return NULL;
}

TEST(many_threads_keep_their_order_and_lose_only_what_is_counted)
{
    uint64_t seed = 1;
    for (int round = 0; round < 12; round++) {
        pitot_buffer_options options = {.bytes = 4096U << random_below(&seed, 7), .drops = round % 2};
        size_t count = 1 + random_below(&seed, MAX_WRITERS);
        pthread_t threads[MAX_WRITERS];
        assert_int_equal(create(options), PITOT_OK);
        accepted = 0;
        pthread_barrier_init(&barrier, NULL, (unsigned)count);
        for (size_t i = 0; i < count; i++)
            pthread_create(&threads[i], NULL, write_many, (void *)i);
        for (size_t i = 0; i < count; i++)
            pthread_join(threads[i], NULL);
        pthread_barrier_destroy(&barrier);
        uint64_t lost;
        assert_int_equal(pitot_buffer_count_lost(buffer, &lost), PITOT_OK);
        assert_int_equal(accepted + lost, count * 100);
        assert_true(options.drops || lost == 0);
        destroy(accepted);
    }
}

TEST(a_timer_delivers_with_no_flush)
{
    assert_int_equal(create((pitot_buffer_options){.flush_interval_ms = 5}), PITOT_OK);
    for (uint32_t number = 0; number < 3; number++) {
        put(0, number);
        while (seen.records == number)
            usleep(1000);
    }
    destroy(3);
}

static void say(const char *text)
{
    pitot_frame frame;
    pitot_call_enter(&frame, runtime, 0, (uint64_t[]){(uintptr_t)text});
    pitot_call_exit(&frame, 0, 0);
}

static pitot_context *subscribe(uint32_t kinds)
{
    pitot_context *context;
    pitot_context_options options = {.size = sizeof options, .kinds = kinds, .buffer = buffer};
    assert_int_equal(pitot_context_create(tool, &options, &context), PITOT_OK);
    assert_int_equal(pitot_context_start(context), PITOT_OK);
    return context;
}

static pitot_context *subscribed;

static void use_everything(const pitot_record *record)
{
    if (record->kind != PITOT_KIND_CALL)
        return;
    seen.faults += strcmp((const char *)(uintptr_t)record->call.arguments[0], "hello") != 0;
    say("from on_batch");
    seen.faults += pitot_context_stop(subscribed) != PITOT_ERROR_STATE;
    seen.faults += pitot_buffer_flush(buffer) != PITOT_ERROR_STATE || pitot_buffer_destroy(buffer) != PITOT_ERROR_STATE;
    uint32_t number = 0;
    while (put(0, number) == PITOT_OK) /* until it is full, where anyone else would wait */
        number++;
    accepted = number;
}

TEST(on_batch_may_write_flush_and_call_the_runtime)
{
    assert_int_equal(create((pitot_buffer_options){.bytes = 4096}), PITOT_OK);
    seen.hook = use_everything;
    subscribed = subscribe(PITOT_KIND_CALL);
    char text[] = "hello";
    say(text);
    explicit_bzero(text, sizeof text);
    for (int i = 0; i < 2; i++)
        assert_int_equal(pitot_buffer_flush(buffer), PITOT_OK);
    assert_true(accepted > 0);
    destroy(1 + accepted);
    assert_int_equal(pitot_context_start(subscribed), PITOT_ERROR_STATE);
}

TEST(a_forked_child_is_told_that_the_buffer_is_not_its_own)
{
    assert_int_equal(create((pitot_buffer_options){0}), PITOT_OK);
    put(0, 0);
    pid_t child = fork();
    if (child == 0)
        _exit(put(0, 1) != PITOT_ERROR_STATE || pitot_buffer_flush(buffer) != PITOT_ERROR_STATE);
    int status = -1;
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
    destroy(1);
}

static uint64_t external_ids[3];

static void keep_external_id(const pitot_record *record)
{
    external_ids[seen.records] = record->external_id;
}

TEST(a_span_keeps_the_external_id_from_its_begin)
{
    assert_int_equal(create((pitot_buffer_options){0}), PITOT_OK);
    seen.hook = keep_external_id;
    subscribe(PITOT_KIND_CALL | PITOT_KIND_ALLOCATION);
    pitot_span span;
    uint64_t popped;
    pitot_external_id_push(tool, 7);
    pitot_external_id_push(tool, 8);
    pitot_allocation_begin(&(pitot_allocation_info){sizeof(pitot_allocation_info), runtime, 1, 1}, &span);
    assert_true(pitot_external_id_pop(tool, &popped) == PITOT_OK && popped == 8);
    say(NULL);
    assert_int_equal(pitot_external_id_pop(tool, NULL), PITOT_OK);
    assert_int_equal(pitot_external_id_pop(tool, NULL), PITOT_ERROR_STATE);
    say(NULL);
    pitot_span_end(span, PITOT_STATE_DONE, NULL);
    destroy(3);
    assert_true(external_ids[0] == 7 && external_ids[1] == 0 && external_ids[2] == 8);
}

TEST(bad_sizes_allocators_and_handles_give_a_status)
{
    static const char large[2048];
    assert_int_equal(create((pitot_buffer_options){.bytes = 1}), PITOT_ERROR_SIZE);
    assert_int_equal(create((pitot_buffer_options){.bytes = SIZE_MAX}), PITOT_ERROR_SIZE);
    assert_int_equal(create((pitot_buffer_options){.bytes = 4096}), PITOT_OK);
    assert_int_equal(pitot_buffer_write(buffer, large, sizeof large), PITOT_ERROR_SIZE);
    assert_int_equal(pitot_buffer_write(buffer, large, 0), PITOT_ERROR_SIZE);
    assert_int_equal(pitot_buffer_write(buffer, NULL, 8), PITOT_ERROR_ARGUMENT);
    assert_int_equal(pitot_buffer_write(buffer, large, 512), PITOT_OK);
    destroy(1);
    assert_int_equal(pitot_buffer_write(buffer, large, 8), PITOT_ERROR_HANDLE);
    assert_int_equal(pitot_buffer_flush(buffer), PITOT_ERROR_HANDLE);
    assert_int_equal(pitot_buffer_destroy(buffer), PITOT_ERROR_HANDLE);
    assert_int_equal(pitot_buffer_flush(NULL), PITOT_ERROR_ARGUMENT);
    ledger.limit = ledger.allocations;
    assert_int_equal(create((pitot_buffer_options){0}), PITOT_ERROR_MEMORY);
    ledger.limit = 0;
}

RUN_TESTS(cmocka_unit_test(flush_returns_after_delivery_at_every_fill),
          cmocka_unit_test(many_threads_keep_their_order_and_lose_only_what_is_counted),
          cmocka_unit_test(a_timer_delivers_with_no_flush),
          cmocka_unit_test(on_batch_may_write_flush_and_call_the_runtime),
          cmocka_unit_test(a_forked_child_is_told_that_the_buffer_is_not_its_own),
          cmocka_unit_test(a_span_keeps_the_external_id_from_its_begin),
          cmocka_unit_test(bad_sizes_allocators_and_handles_give_a_status))
