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

RUN_TESTS(cmocka_unit_test(items_come_in_order_and_equal_ones_as_they_came),
          cmocka_unit_test(without_a_temporary_file_it_sorts_in_memory))
