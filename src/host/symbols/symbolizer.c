/* From places in a program's files to functions and source lines. */
#include "symbols/symbolizer.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/code_place.h"
#include "base/text.h"
#include "support/messages.h"
#include "symbols/frames.h"

/* One version of a file. It is never freed, but its module is open only while it has users. */
struct known_file {
    pthread_mutex_t lock; /* guards the rest; a leaf */
    size_t users;
    struct module *module;
    struct map frames; /* by offset */
};

static pthread_mutex_t files_lock = PTHREAD_MUTEX_INITIALIZER; /* guards the map; a leaf */
static struct map known_files;
static atomic_bool is_in_haste;
static _Atomic uint64_t lookups;

static struct known_file *find_file(const char *path)
{
    struct stat status = {0};
    (void)stat(path, &status);
    const uint64_t version[] = {hash_bytes(path, strlen(path)), status.st_ino, (uint64_t)status.st_ctim.tv_sec,
                                (uint64_t)status.st_ctim.tv_nsec};
    uint64_t key = hash_bytes(version, sizeof version);
    pthread_mutex_lock(&files_lock);
    struct known_file *file = map_get(&known_files, key);
    if (!file) {
        file = NEW(struct known_file);
        pthread_mutex_init(&file->lock, NULL);
        must(map_put(&known_files, key, file));
    }
    pthread_mutex_unlock(&files_lock);
    return file;
}

/* As describe_frames() has them, or such as "app+0x1234". For free(). */
static char *look_up(struct symbolizer *symbolizer, const char *path, uint64_t offset)
{
    uint64_t key = hash_bytes(path, strlen(path));
    struct known_file *used = map_get(&symbolizer->files, key);
    struct known_file *file = used ? used : find_file(path);
    must(used || map_put(&symbolizer->files, key, file));
    pthread_mutex_lock(&file->lock);
    file->users += !used;
    char *frames = map_get(&file->frames, offset);
    if (!frames && !atomic_load(&is_in_haste)) {
        atomic_fetch_add(&lookups, 1);
        file->module = file->module ? file->module : module_open(path);
        frames = describe_frames(file->module, offset);
        frames = frames ? frames : must_have(strdup(""));
        must(map_put(&file->frames, offset, frames));
    }
    pthread_mutex_unlock(&file->lock);
    return frames && *frames ? must_have(strdup(frames)) : format_string("%s+0x%" PRIx64, basename(path), offset);
}

/* The file of the place that a name ends in, for free(), or NULL. */
static char *split_place(const char *name, const char **start, uint64_t *offset)
{
    const char *infix = strstr(name, CODE_PLACE_INFIX);
    const char *plus = infix ? strrchr(infix, '+') : NULL;
    char *end = NULL;
    *offset = plus && strncmp(plus, "+0x", strlen("+0x")) == 0 ? strtoull(plus + 1, &end, 16) : 0;
    if (!end || *end)
        return NULL;
    *start = infix + strlen(CODE_PLACE_INFIX) - 1;
    return must_have(strndup(*start, (size_t)(plus - *start)));
}

char *symbolizer_resolve_name(struct symbolizer *symbolizer, const char *name)
{
    const char *start;
    uint64_t offset;
    char *path = split_place(name, &start, &offset);
    if (!path)
        return NULL;
    char *frames = look_up(symbolizer, path, offset);
    char *resolved = format_string("%.*s%.*s", (int)(start - name), name, (int)strcspn(frames, "\n"), frames);
    free(frames);
    free(path);
    return resolved;
}

char *symbolizer_resolve_stack(struct symbolizer *symbolizer, const char *stack)
{
    char *text;
    size_t length;
    FILE *file = must_have(open_memstream(&text, &length));
    const char *line;
    for (size_t line_length; list_next(&stack, '\n', &line, &line_length);) {
        char *place = must_have(strndup(line, line_length));
        const char *start;
        uint64_t offset;
        char *path = split_place(place, &start, &offset);
        char *frames = path ? look_up(symbolizer, path, offset) : format_string("(unknown)");
        if (strncmp(frames, "_start+", strlen("_start+")) != 0)
            fprintf(file, "%s%s", ftell(file) ? "\n" : "", frames);
        free(frames);
        free(path);
        free(place);
    }
    must(fclose(file) == 0);
    return text;
}

static void release_file(void *item)
{
    struct known_file *file = item;
    pthread_mutex_lock(&file->lock);
    if (--file->users == 0 && file->module) {
        module_close(file->module);
        file->module = NULL;
    }
    pthread_mutex_unlock(&file->lock);
}

void symbolizer_free(struct symbolizer *symbolizer)
{
    map_free(&symbolizer->files, release_file);
}

void symbols_set_haste(bool is_hasty)
{
    atomic_store(&is_in_haste, is_hasty);
}

uint64_t symbols_count_lookups(void)
{
    return atomic_load(&lookups);
}
