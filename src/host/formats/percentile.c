/* The SQL functions median(x) and percentile(x, p). The values are never sorted: a few passes narrow the range in which
 * the wanted one lies. */
#include "formats/percentile.h"

#include <math.h>
#include <string.h>

#include "support/messages.h"
#include "support/sorter.h"

enum {
    CHUNK_VALUES = 62,
    BUCKET_BITS = 8,
    MEDIAN_PERCENT = 50,
};

#define SIGN_BIT (UINT64_C(1) << 63)

/* Their keys are all 0, so the sorter only keeps them. */
struct chunk {
    struct sort_key key;
    uint64_t values[CHUNK_VALUES]; /* as in_order() gives them */
};

/* SQLite zeroes one for each group. */
struct group {
    bool has_rows;
    double percent;
    uint64_t count;
    uint64_t least;
    uint64_t greatest;
    struct sorter full_chunks;
    struct chunk latest;
};

/* How the values from `low` to `high` are spread. */
struct census {
    uint64_t low;
    uint64_t high;
    unsigned shift;
    uint64_t counts[1 << BUCKET_BITS];
    uint64_t least;
    uint64_t greatest;
};

/* A number that compares as the value does. */
static uint64_t in_order(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits & SIGN_BIT ? ~bits : bits | SIGN_BIT;
}

static double from_order(uint64_t number)
{
    double value;
    memcpy(&value, &(uint64_t){number & SIGN_BIT ? number & ~SIGN_BIT : ~number}, sizeof value);
    return value;
}

static void count_values(struct census *census, const uint64_t *values, size_t count)
{
    for (const uint64_t *value = values; value < values + count; value++) {
        if (*value - census->low > census->high - census->low)
            continue;
        census->counts[(*value - census->low) >> census->shift]++;
        census->least = MIN(census->least, *value);
        census->greatest = MAX(census->greatest, *value);
    }
}

/* The rank counts from 0. */
static double value_at(struct group *group, uint64_t rank)
{
    uint64_t low = group->least;
    uint64_t high = group->greatest;
    while (low < high) {
        int bits = 64 - __builtin_clzll(high - low);
        struct census census = {low, high, (unsigned)MAX(bits - BUCKET_BITS, 0), .least = high, .greatest = low};
        if (group->count >= CHUNK_VALUES) {
            SORTER_EACH (struct chunk, chunk, &group->full_chunks)
                count_values(&census, chunk->values, CHUNK_VALUES);
        }
        count_values(&census, group->latest.values, group->count % CHUNK_VALUES);
        uint64_t bucket = 0;
        for (; rank >= census.counts[bucket]; bucket++)
            rank -= census.counts[bucket];
        uint64_t first = low + (bucket << census.shift);
        high = first + MIN((UINT64_C(1) << census.shift) - 1, census.greatest - first);
        low = MAX(first, census.least);
    }
    return from_order(low);
}

static bool is_number(int type)
{
    return type == SQLITE_INTEGER || type == SQLITE_FLOAT;
}

/* Returns what is wrong with it, or NULL. */
static const char *take_percent(struct group *group, sqlite3_value *argument)
{
    double percent = is_number(sqlite3_value_numeric_type(argument)) ? sqlite3_value_double(argument) : -1;
    if (percent < 0 || percent > 100)
        return "needs a number from 0 to 100 as its second argument";
    if (group->has_rows && percent != group->percent)
        return "needs the same second argument in all rows of a group";
    group->has_rows = true;
    group->percent = percent;
    return NULL;
}

/* Returns what is wrong with it, or NULL. */
static const char *take_value(struct group *group, sqlite3_value *argument)
{
    int type = sqlite3_value_type(argument);
    if (type == SQLITE_NULL)
        return NULL;
    if (!is_number(type))
        return "was given something that is no number; convert a text with CAST(x AS REAL)";
    double value = sqlite3_value_double(argument);
    if (!isfinite(value))
        return "was given an infinite number";
    uint64_t number = in_order(value);
    group->least = group->count ? MIN(group->least, number) : number;
    group->greatest = MAX(group->greatest, number);
    group->latest.values[group->count++ % CHUNK_VALUES] = number;
    if (group->count == CHUNK_VALUES)
        group->full_chunks = SORTER_OF(struct chunk);
    if (group->count % CHUNK_VALUES == 0)
        *(struct chunk *)sorter_add(&group->full_chunks) = group->latest;
    return NULL;
}

static void take_row(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    struct group *group = must_have(sqlite3_aggregate_context(context, sizeof *group));
    const char *problem = NULL;
    if (count == 1)
        group->percent = MEDIAN_PERCENT;
    else
        problem = take_percent(group, arguments[1]);
    problem = problem ? problem : take_value(group, arguments[0]);
    if (!problem)
        return;
    char *message = format_string("%s() %s", count == 1 ? "median" : "percentile", problem);
    sqlite3_result_error(context, message, -1);
    free(message);
}

/* SQLite also calls it for a group that it gives up. */
static void finish(sqlite3_context *context)
{
    struct group *group = sqlite3_aggregate_context(context, 0);
    if (!group || !group->count)
        return;
    double place = group->percent * (double)(group->count - 1) / 100;
    uint64_t rank = MIN((uint64_t)place, group->count - 1);
    double share = place - (double)rank;
    double below = value_at(group, rank);
    double above = share > 0 && rank + 1 < group->count ? value_at(group, rank + 1) : below;
    sqlite3_result_double(context, isfinite(above - below) ? below + (above - below) * share
                                                           : below * (1 - share) + above * share);
    sorter_free(&group->full_chunks);
}

void percentile_register(sqlite3 *database)
{
    int flags = SQLITE_UTF8 | SQLITE_DETERMINISTIC;
    must(sqlite3_create_function(database, "median", 1, flags, NULL, NULL, take_row, finish) == SQLITE_OK);
    must(sqlite3_create_function(database, "percentile", 2, flags, NULL, NULL, take_row, finish) == SQLITE_OK);
}
