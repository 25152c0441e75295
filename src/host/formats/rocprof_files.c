/* The folder of a rocprof-csv export. */
#include "formats/rocprof_files.h"

#include <math.h>
#include <string.h>

#include "support/messages.h"
#include "views/histogram.h"

#define STATS_COLUMNS "Name,Calls,TotalDurationNs,AverageNs,Percentage,MinNs,MaxNs,StdDev"

struct statistic {
    struct group_key key;
    int64_t count;
    int64_t total_ns;
    int64_t repeated_ns;
    int64_t min_ns;
    int64_t max_ns;
    double mean_ns;
    double squares; /* of the distances from the mean, by Welford's method */
};

static void put_header(struct csv *csv, const char *columns)
{
    char *copy = must_have(strdup(columns));
    for (char *rest = copy, *column; (column = strsep(&rest, ","));)
        csv_cell(csv, column);
    csv_end_row(csv);
    free(copy);
}

static struct rocprof_file *add_file(struct rocprof_folder *folder, const char *name, const char *columns)
{
    FILE *output = folder_add(&folder->outputs, name, "csv");
    if (!output)
        return NULL;
    struct rocprof_file *file = NEW(struct rocprof_file);
    file->name = must_have(strdup(name));
    file->csv = csv_begin(output);
    file->csv.quotes_all_text = true;
    file->csv.line_end = "\n";
    put_header(&file->csv, columns);
    must(array_push(&folder->files, file));
    return file;
}

struct rocprof_file *rocprof_open(struct rocprof_folder *folder, const char *stem, const char *suffix,
                                  const char *columns)
{
    if (folder->outputs.has_failed)
        return NULL;
    char *name = format_string("%s%s", stem, suffix);
    struct rocprof_file *found = NULL;
    ARRAY_EACH (file, &folder->files) {
        if (strcmp((*file)->name, name) == 0)
            found = *file;
    }
    if (!found)
        found = add_file(folder, name, columns);
    free(name);
    return found;
}

void rocprof_count(struct rocprof_file *file, const char *name, struct row_group *rows)
{
    struct statistic *statistic = groups_get(&file->statistics, name, NULL, sizeof *statistic);
    rows->sum = &statistic->key;
    statistic->total_ns = add_saturating(statistic->total_ns, rows->total_ns);
    for (const int64_t *ns = rows->durations_ns; ns < rows->durations_ns + rows->timed; ns++) {
        statistic->min_ns = statistic->count++ ? MIN(statistic->min_ns, *ns) : *ns;
        statistic->max_ns = MAX(statistic->max_ns, *ns);
        double distance = (double)*ns - statistic->mean_ns;
        statistic->mean_ns += distance / (double)statistic->count;
        statistic->squares += distance * ((double)*ns - statistic->mean_ns);
    }
}

void rocprof_discount(const struct range_time *time)
{
    struct statistic *statistic = (struct statistic *)time->sum;
    statistic->repeated_ns = add_saturating(statistic->repeated_ns, time->repeated_ns);
}

static int64_t total_of(const struct statistic *statistic)
{
    return MAX(statistic->total_ns - statistic->repeated_ns, 0);
}

static int compare_statistics(const void *left_item, const void *right_item)
{
    const struct statistic *left = *(void *const *)left_item;
    const struct statistic *right = *(void *const *)right_item;
    int order = COMPARE(total_of(right), total_of(left));
    return order ? order : strcmp(left->key.name, right->key.name);
}

static void put_statistics(struct csv *csv, struct groups *statistics)
{
    double total_ns = 0;
    ARRAY_EACH (item, &statistics->all)
        total_ns += (double)total_of(*item);
    array_sort(&statistics->all, compare_statistics);
    ARRAY_EACH (item, &statistics->all) {
        const struct statistic *row = *item;
        if (!row->count)
            continue;
        csv_cell(csv, row->key.name);
        csv_integer(csv, row->count);
        csv_integer(csv, total_of(row));
        csv_real(csv, (double)row->total_ns / (double)row->count);
        csv_real(csv, total_ns > 0 ? 100 * (double)total_of(row) / total_ns : NAN);
        csv_integer(csv, row->min_ns);
        csv_integer(csv, row->max_ns);
        csv_real(csv, row->count > 1 ? sqrt(row->squares / (double)(row->count - 1)) : 0);
        csv_end_row(csv);
    }
}

static void add_statistics(struct rocprof_folder *folder, struct rocprof_file *source)
{
    const char *suffix = strrchr(source->name, '_');
    if (!suffix || strcmp(suffix, "_trace") != 0)
        return;
    char *stem = must_have(strndup(source->name, (size_t)(suffix - source->name)));
    struct rocprof_file *file = rocprof_open(folder, stem, "_stats", STATS_COLUMNS);
    if (file)
        put_statistics(&file->csv, &source->statistics);
    free(stem);
}

bool rocprof_finish(struct rocprof_folder *folder)
{
    for (size_t i = 0, count = folder->files.count; i < count; i++)
        add_statistics(folder, folder->files.items[i]);
    ARRAY_EACH (file, &folder->files) {
        groups_free(&(*file)->statistics);
        free((*file)->name);
        free(*file);
    }
    array_free(&folder->files);
    return folder_close(&folder->outputs);
}
