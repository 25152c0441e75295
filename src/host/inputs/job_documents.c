/* The YAML and JSON input of rocprofv3. */
#include "inputs/job_documents.h"

#include <string.h>

#include "base/text.h"
#include "inputs/document.h"
#include "inputs/patterns.h"
#include "support/messages.h"

#define FILTER_KEYS "kernel_include_regex, kernel_exclude_regex, kernel_iteration_range"

/* What every run does anyway. Each group is counted for all launches, whatever the interval. */
#define FULFILLED_KEYS                                                                                        \
    "pmc_group_interval, kernel_trace, memory_copy_trace, memory_allocation_trace, marker_trace, hip_trace, " \
    "hip_runtime_trace, runtime_trace"

struct reader {
    job_list *jobs;
    struct document document;
    char *place; /* the latest that place_of() gave */
};

/* It lasts until the next call. */
static const char *place_of(struct reader *reader, const struct node *node)
{
    free(reader->place);
    return reader->place = format_string("%s:%u", reader->document.path, node->line);
}

/* A job's own, or else that of the whole file. */
static const struct node *find_filter(const struct reader *reader, const struct node *job, const char *key)
{
    const struct node *own = node_get(job, key);
    return own ? own : node_get(reader->document.root, key);
}

static bool read_pattern(struct reader *reader, const struct node *job, const char *key, char **pattern)
{
    const struct node *node = find_filter(reader, job, key);
    if (!node)
        return true;
    if (node->kind != NODE_SCALAR)
        return fail_at(&reader->document, node, "%s needs text; put the expression in quotes", key);
    *pattern = pattern_from_ecmascript(node->text);
    return pattern_check(*pattern, place_of(reader, node));
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by MAX_DOCUMENT_DEPTH */
static bool read_iterations(struct reader *reader, const struct node *node, char **iterations)
{
    if (node->kind == NODE_MAP)
        return fail_at(&reader->document, node, "kernel_iteration_range needs ranges such as \"[1-2]\"");
    ARRAY_EACH (child, &node->children) {
        if (!read_iterations(reader, *child, iterations))
            return false;
    }
    for (const char *text = node->text; *(text += strspn(text, "[], \t\n"));) {
        uint64_t first;
        bool is_valid = read_whole_number(&text, &first);
        uint64_t last = first;
        if (is_valid && *text == '-') {
            text += 1 + strspn(text + 1, " ");
            is_valid = read_whole_number(&text, &last);
        }
        if (!is_valid || last < MAX(first, 1U))
            return fail_at(&reader->document, node,
                           "'%.40s' is no range of launches, such as \"[1-2]\"; the first is 1", node->text);
        if (!ranges_add(iterations, first, last, place_of(reader, node)))
            return false;
    }
    return true;
}

static bool read_filters(struct reader *reader, const struct node *job, struct job_filters *filters)
{
    const struct node *iterations = find_filter(reader, job, "kernel_iteration_range");
    return read_pattern(reader, job, "kernel_include_regex", &filters->kernel) &&
           read_pattern(reader, job, "kernel_exclude_regex", &filters->exclude_kernel) &&
           (!iterations || read_iterations(reader, iterations, &filters->iterations));
}

/* `node` is text, or a list of texts. */
static bool read_names(struct reader *reader, const struct node *node, name_list *names)
{
    bool is_list = node->kind == NODE_LIST;
    for (size_t i = 0; i < (is_list ? node->children.count : 1); i++) {
        const struct node *item = is_list ? node->children.items[i] : node;
        if (item->kind != NODE_SCALAR)
            return fail_at(&reader->document, item, "expected a list of counters' names");
        if (!names_add(names, item->text, place_of(reader, item)))
            return false;
    }
    return true;
}

static bool add_pass(struct reader *reader, const struct node *node, const struct job_filters *filters)
{
    name_list names = {0};
    bool is_added = read_names(reader, node, &names) && jobs_add(reader->jobs, &names, filters, ALL_DEVICES);
    names_free(&names);
    return is_added;
}

static bool add_groups(struct reader *reader, const struct node *groups, const struct job_filters *filters)
{
    if (groups->kind != NODE_LIST)
        return add_pass(reader, groups, filters);
    bool is_added = true;
    ARRAY_EACH (group, &groups->children)
        is_added = is_added && add_pass(reader, *group, filters);
    return is_added;
}

/* Steps through the values of a key that may be repeated. One that is merged in counts only if it is the first.
 * `*next` starts at 0. NULL at the end. */
static const struct node *next_value(const struct node *map, const char *key, size_t *next)
{
    size_t end = map->kind != NODE_MAP ? 0 : *next ? map->own_count : map->children.count;
    for (size_t i = *next; i < end; i += 2) {
        if (equals_ignoring_case(map->children.items[i]->text, key)) {
            *next = i + 2;
            return map->children.items[i + 1];
        }
    }
    return NULL;
}

static bool add_passes(struct reader *reader, const struct node *job, const struct job_filters *filters)
{
    name_list names = {0};
    bool is_added = true;
    const struct node *value;
    for (size_t next = 0; is_added && (value = next_value(job, "pmc", &next));) {
        bool has_groups =
            value->kind == NODE_LIST && value->children.count && value->children.items[0]->kind == NODE_LIST;
        is_added = has_groups ? add_groups(reader, value, filters) : read_names(reader, value, &names);
    }
    is_added = is_added && jobs_add(reader->jobs, &names, filters, ALL_DEVICES);
    names_free(&names);
    for (size_t next = 0; is_added && (value = next_value(job, "pmc_groups", &next));)
        is_added = add_groups(reader, value, filters);
    return is_added;
}

static bool asks_for_tracing(const struct node *job)
{
    for (size_t i = 0; job->kind == NODE_MAP && i < job->children.count; i += 2) {
        if (strcasestr(job->children.items[i]->text, "_trace"))
            return true;
    }
    return false;
}

/* Every run is traced, so a job that asks for no more needs no run of its own. */
static bool check_job_without_counters(struct reader *reader, const struct node *job, const struct job_filters *filters)
{
    if (!asks_for_tracing(job))
        return fail_at(&reader->document, job, "a job needs 'pmc' with a counter, or a key such as 'kernel_trace'");
    if (filters->kernel || filters->exclude_kernel || filters->iterations)
        warn("%s: the job counts nothing, so its filters are ignored; to trace only some kernels, use --kernel",
             place_of(reader, job));
    return true;
}

static bool read_job(struct reader *reader, const struct node *job)
{
    struct job_filters filters = {0};
    size_t count_before = reader->jobs->count;
    bool is_read = node_check_keys(&reader->document, job, FILTER_KEYS, "pmc, pmc_groups, " FULFILLED_KEYS) &&
                   read_filters(reader, job, &filters) && add_passes(reader, job, &filters) &&
                   (reader->jobs->count > count_before || check_job_without_counters(reader, job, &filters));
    job_filters_free(&filters);
    return is_read;
}

static bool read_root(struct reader *reader, const struct node *root)
{
    size_t job_count = 0;
    const struct node *list;
    for (size_t next = 0; (list = next_value(root, "jobs", &next));) {
        if (list->kind != NODE_LIST)
            return fail_at(&reader->document, list, "'jobs' needs a list, such as [{pmc: [NAME]}]");
        job_count += list->children.count;
        if (job_count > MAX_JOBS)
            return fail_at(&reader->document, list, "there are more than %d jobs", MAX_JOBS);
        ARRAY_EACH (job, &list->children) {
            if (!read_job(reader, *job))
                return false;
        }
    }
    return job_count
               ? node_check_keys(&reader->document, root, FILTER_KEYS, "jobs")
               : fail_at(&reader->document, root, "expected lines of 'pmc: NAME...', or a list 'jobs' with a job");
}

bool job_document_read(job_list *jobs, const char *path, const char *text)
{
    struct reader reader = {.jobs = jobs};
    bool is_read = document_parse(&reader.document, path, text) &&
                   (reader.document.root ? read_root(&reader, reader.document.root)
                                         : fail("%s: the file names no counter; it needs a list 'jobs'", path));
    document_free(&reader.document);
    free(reader.place);
    return is_read;
}
