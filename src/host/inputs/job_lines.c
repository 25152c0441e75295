/* The text input of rocprof and rocprofv3. */
#include "inputs/job_lines.h"

#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "inputs/patterns.h"
#include "inputs/text_file.h"
#include "support/messages.h"

#define SEPARATORS ", \t"

struct line {
    char *place; /* NULL if there is no such line */
    char *text;  /* after the colon */
};

struct reader {
    ARRAY(struct line) counters;
    struct line gpu;
    struct line range;
    struct line kernel;
};

/* As in rocprof, the last line of a kind holds for the whole file. */
static void replace_filter(struct line *filter, struct line line)
{
    if (filter->place && *filter->text && strcmp(filter->text, line.text) != 0)
        warn("%s: this filter is ignored, since the one at %s holds for every pass", filter->place, line.place);
    free(filter->place);
    *filter = line;
}

/* Takes over the place. */
static bool sort_line(struct reader *reader, char *text, char *place)
{
    const char *key = trim(strsep(&text, ":"));
    struct line line = {place, text ? trim(text) : NULL};
    bool is_known = text && list_has_name("pmc,gpu,range,kernel,hip,hsa", key);
    if (!is_known) {
        complain("%s: expected 'pmc:', 'gpu:', 'range:' or 'kernel:', not '%.40s'", place, key);
        free(place);
    } else if (equals_ignoring_case(key, "pmc")) {
        must(array_push(&reader->counters, line));
    } else if (equals_ignoring_case(key, "gpu")) {
        replace_filter(&reader->gpu, line);
    } else if (equals_ignoring_case(key, "range")) {
        replace_filter(&reader->range, line);
    } else if (equals_ignoring_case(key, "kernel")) {
        replace_filter(&reader->kernel, line);
    } else {
        warn("%s: '%s' is ignored; Pitot does not choose calls by their names", place, key);
        free(place);
    }
    return is_known;
}

static bool read_devices(struct line line, uint64_t *devices)
{
    *devices = 0;
    for (const char *word; (word = strsep(&line.text, SEPARATORS));) {
        if (*word && !devices_add(devices, word, line.place))
            return false;
    }
    *devices = *devices ? *devices : ALL_DEVICES;
    return true;
}

/* "3" is one launch, "3:" all from there on, and "3:9" those before the launch 9. */
static bool read_launches(struct line line, char **launches)
{
    for (const char *text = line.text; text && *(text += strspn(text, SEPARATORS));) {
        uint64_t first;
        bool is_valid = read_whole_number(&text, &first);
        uint64_t end = first + 1;
        if (is_valid && *text == ':') {
            text += 1 + strspn(text + 1, " \t");
            end = UINT64_MAX;
            is_valid = !*text || *text == ',' || read_whole_number(&text, &end);
        }
        if (!is_valid || end <= first)
            return fail(
                "%s: '%.40s' is no range of launches, such as 3, 3: or 3:9, which ends before 9; the first is 0",
                line.place, line.text);
        if (!ranges_add(launches, first, end - 1, line.place))
            return false;
    }
    return true;
}

/* A raw name has its types in another spelling, so those cannot be looked for. */
static void blank_signatures(struct line line)
{
    if (strpbrk(line.text, "(<"))
        warn("%s: kernels are chosen by their names alone, whatever their parameters and template arguments",
             line.place);
    size_t depth = 0;
    for (char *letter = line.text; *letter; letter++) {
        depth += strchr("(<[", *letter) != NULL;
        bool closes = depth && strchr(")>]", *letter);
        if (depth || *letter == '"' || *letter == '\'')
            *letter = ' ';
        depth -= closes;
    }
}

/* Where C++ has "::", a mangled name has the length of the next part. */
static void put_literally(FILE *file, const char *word)
{
    for (; *word; word++) {
        if (word[0] == ':' && word[1] == ':') {
            fputs("(::|[0-9]+)", file);
            word++;
        } else {
            fprintf(file, "%s%c", strchr("\\^$.|?*+(){[", *word) ? "\\" : "", *word);
        }
    }
}

/* A kernel is chosen if its name holds any of the words. */
static bool read_kernels(struct line line, char **pattern)
{
    if (!line.text || !*line.text)
        return true;
    blank_signatures(line);
    size_t length;
    FILE *file = must_have(open_memstream(pattern, &length));
    for (const char *word; (word = strsep(&line.text, SEPARATORS));) {
        fputs(*word && ftell(file) ? "|" : "", file);
        put_literally(file, word);
    }
    must(fclose(file) == 0);
    return length ? pattern_check(*pattern, line.place) : fail("%s: no kernel is named", line.place);
}

static bool add_jobs(job_list *jobs, const struct reader *reader)
{
    struct job_filters filters = {0};
    uint64_t devices;
    bool is_added = read_devices(reader->gpu, &devices) && read_launches(reader->range, &filters.launches) &&
                    read_kernels(reader->kernel, &filters.kernel);
    ARRAY_EACH (line, &reader->counters) {
        name_list names = {0};
        is_added = is_added && names_add(&names, line->text, line->place) && jobs_add(jobs, &names, &filters, devices);
        if (is_added && !names.count)
            warn("%s: no counter is named, so the line asks only for the trace", line->place);
        names_free(&names);
    }
    job_filters_free(&filters);
    return is_added;
}

bool job_lines_read(job_list *jobs, const char *path, char *text)
{
    struct reader reader = {0};
    bool is_read = true;
    for (unsigned number = 1; text && is_read; number++) {
        char *line = strsep(&text, "\n");
        line = trim(strsep(&line, "#"));
        is_read = !*line || sort_line(&reader, line, format_string("%s:%u", path, number));
    }
    if (is_read && !reader.counters.count)
        is_read = fail("%s: the file names no counter; it needs a line 'pmc: NAME...'", path);
    is_read = is_read && add_jobs(jobs, &reader);
    ARRAY_EACH (line, &reader.counters)
        free(line->place);
    array_free(&reader.counters);
    free(reader.gpu.place);
    free(reader.range.place);
    free(reader.kernel.place);
    return is_read;
}
