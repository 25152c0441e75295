#include "support/sorter.h"

#include <stdlib.h>

#include "testing.h"

struct item {
    struct sort_key key;
    int64_t number;
};

enum {
    MANY = 3 * SORTER_BATCH_BYTES / sizeof(struct item)
};

/* Returns how many runs it took. */
static size_t check_order(int64_t count, uint64_t disorder)
{
    uint64_t seed = 1;
    struct sorter sorter = SORTER_OF(struct item);
    for (int64_t i = 0; i < count; i++) {
        uint64_t first = (uint64_t)i / 8 + random_below(&seed, disorder);
        SORTER_ADD(&sorter, struct item, {(int64_t)first, disorder > 1 ? (int64_t)random_below(&seed, 3) - 1 : 0}, i);
    }
    for (int reading = 0; reading < 2; reading++) {
        struct item last = {{INT64_MIN, 0}, 0};
        int64_t sum = 0;
        int64_t seen = 0;
        SORTER_EACH (struct item, item, &sorter) {
            int order = COMPARE(item->key.first, last.key.first);
            order = order ? order : COMPARE(item->key.second, last.key.second);
            assert_true(order ? order > 0 : item->number > last.number);
            last = *item;
            sum += item->number;
            seen++;
        }
        assert_true(seen == count && sum == count * (count - 1) / 2);
    }
    size_t runs = sorter.runs.count;
    sorter_free(&sorter);
    return runs;
}

TEST(items_come_in_order_and_equal_ones_as_they_came)
{
    for (int64_t count = 0; count < 200; count++)
        assert_int_equal(check_order(count, 10), 1);
    assert_int_equal(check_order(MANY, 1), 2);
    assert_true(check_order(MANY, 50) > 3);
    assert_true(check_order(MANY, MANY) > 3);
}

TEST(without_a_temporary_file_it_sorts_in_memory)
{
    setenv("TMPDIR", "/dev/null", 1);
    assert_int_equal(check_order(MANY, 1000), 1);
}

/* Each item comes at most `lateness` places late. Returns whether anything was spilled. */
static bool check_draining(int64_t lateness)
{
    uint64_t seed = 2;
    struct sorter sorter = SORTER_OF(struct item);
    int64_t seen = 0;
    int64_t last = INT64_MIN;
    for (int64_t i = 1; i <= MANY; i++) {
        SORTER_ADD(&sorter, struct item, {i - (int64_t)random_below(&seed, (uint64_t)lateness), 0}, i);
        if (i % 5000 && i < MANY)
            continue;
        for (const struct item *item = sorter_first(&sorter); item && (i == MANY || item->key.first <= i - lateness);
             item = sorter_next(&sorter)) {
            assert_true(item->key.first >= last);
            last = item->key.first;
            seen++;
        }
        sorter_forget_read(&sorter);
    }
    assert_int_equal(seen, MANY);
    bool has_spilled = sorter.file;
    sorter_free(&sorter);
    return has_spilled;
}

TEST(what_is_settled_can_be_taken_out_while_more_comes)
{
    assert_false(check_draining(1000));
    assert_true(check_draining(MANY));
}

RUN_TESTS(cmocka_unit_test(what_is_settled_can_be_taken_out_while_more_comes),
          cmocka_unit_test(items_come_in_order_and_equal_ones_as_they_came),
          cmocka_unit_test(without_a_temporary_file_it_sorts_in_memory))
