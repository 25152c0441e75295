/* From places in a program's files to functions and source lines. */
#include "symbols/symbolizer.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/stat.h>

#include "base/code_place.h"
#include "support/messages.h"
#include "symbols/modules.h"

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

const source_frames *symbolizer_look_up(struct symbolizer *symbolizer, const char *path, uint64_t offset)
{
    static struct source_frame no_function;
    static const source_frames not_looked_up = {&no_function, 1, 1};
    uint64_t key = hash_bytes(path, strlen(path));
    struct known_file *used = map_get(&symbolizer->files, key);
    struct known_file *file = used ? used : find_file(path);
    must(used || map_put(&symbolizer->files, key, file));
    pthread_mutex_lock(&file->lock);
    file->users += !used;
    source_frames *frames = map_get(&file->frames, offset);
    if (!frames && !atomic_load(&is_in_haste)) {
        atomic_fetch_add(&lookups, 1);
        file->module = file->module ? file->module : module_open(path);
        frames = NEW(source_frames);
        *frames = find_frames(file->module, offset);
        must(map_put(&file->frames, offset, frames));
    }
    pthread_mutex_unlock(&file->lock);
    return frames ? frames : &not_looked_up;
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
    char *place = frame_text(&symbolizer_look_up(symbolizer, path, offset)->items[0], path, offset);
    char *resolved = format_string("%.*s%s", (int)(start - name), name, place);
    free(place);
    free(path);
    return resolved;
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
