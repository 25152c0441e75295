#include "base/map.h"
#include "base/symbols.h"

#include "testing.h"

TEST(map_agrees_with_an_array)
{
    enum {
        KEYS = 600
    };
    static char values[KEYS];
    void *model[KEYS] = {NULL};
    size_t count = 0;
    struct map map = {0};
    uint64_t seed = 1;
    for (int step = 0; step < 200000; step++) {
        uint64_t index = random_below(&seed, KEYS);
        uint64_t key = index << (index % 3 * 24); /* 0 among them */
        assert_ptr_equal(map_get(&map, key), model[index]);
        count -= model[index] != NULL;
        if (random_below(&seed, 2)) {
            model[index] = &values[random_below(&seed, KEYS)];
            assert_true(map_put(&map, key, model[index]));
            count++;
        } else {
            assert_ptr_equal(map_remove(&map, key), model[index]);
            model[index] = NULL;
        }
        assert_int_equal(map.count, count);
    }
    MAP_EACH (entry, &map)
        count--;
    assert_int_equal(count, 0);
    map_free(&map, NULL);
}

TEST(a_map_that_is_copied_into_another_does_not_crowd_it)
{
    struct map large = {0};
    struct map copy = {0};
    for (uint64_t key = 0; key < 100000; key++)
        assert_true(map_put(&large, key, &large));
    size_t probes = 0;
    MAP_EACH (entry, &large) {
        assert_true(map_put(&copy, entry->key, entry->value));
        probes += ((size_t)(map_slot(&copy, entry->key) - copy.entries) - map_home(&copy, entry->key)) % copy.capacity;
    }
    assert_int_equal(copy.count, large.count);
    assert_in_range(probes, 0, 10 * copy.count);
    map_free(&large, NULL);
    map_free(&copy, NULL);
}

TEST(equal_texts_are_one_symbol)
{
    struct symbols symbols = {0};
    struct symbol *first = symbols_intern(&symbols, "kernel", 6);
    assert_ptr_equal(symbols_intern(&symbols, "kernels", 6), first);
    assert_string_equal(symbols_intern(&symbols, "kernels", 7)->text, "kernels");
    assert_string_equal(symbols_intern(&symbols, "", 0)->text, "");
    symbols_free(&symbols);
}

RUN_TESTS(cmocka_unit_test(a_map_that_is_copied_into_another_does_not_crowd_it),
          cmocka_unit_test(map_agrees_with_an_array), cmocka_unit_test(equal_texts_are_one_symbol))
