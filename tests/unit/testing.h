/* What the unit tests share: cmocka, a seeded source of numbers, and a main() that can run one test by name. */
#ifndef TESTS_TESTING_H
#define TESTS_TESTING_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/compiler.h"

#undef fail /* the command has its own */

#define TEST(name) static void name(void **state __attribute__((unused)))

#define RUN_TESTS(...)                                    \
    int main(int argc, char **argv)                       \
    {                                                     \
        const struct CMUnitTest tests[] = {__VA_ARGS__};  \
        if (argc > 1)                                     \
            cmocka_set_test_filter(argv[1]);              \
        return cmocka_run_group_tests(tests, NULL, NULL); \
    }

/* SplitMix64. */
static inline uint64_t random_next(uint64_t *seed)
{
    uint64_t value = *seed += UINT64_C(0x9E3779B97F4A7C15);
    value = (value ^ value >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
    value = (value ^ value >> 27) * UINT64_C(0x94D049BB133111EB);
    return value ^ value >> 31;
}

static inline uint64_t random_below(uint64_t *seed, uint64_t limit)
{
    return random_next(seed) % limit;
}

/* Of every magnitude alike. */
static inline uint64_t random_magnitude(uint64_t *seed)
{
    uint64_t shift = random_below(seed, 64);
    return random_next(seed) >> shift;
}

#endif
