/* The files of an export that is a folder. */
#include "formats/folder.h"

#include <errno.h>
#include <string.h>

#include "support/messages.h"

bool folder_open(struct folder *folder, const char *path, bool may_replace)
{
    *folder = (struct folder){.path = path};
    return output_make_folder(path, may_replace);
}

FILE *folder_add(struct folder *folder, const char *stem, const char *ending)
{
    if (folder->has_failed)
        return NULL;
    struct output *output = NEW(struct output);
    char *path = format_string("%s/%s.%s", folder->path, stem, ending);
    folder->has_failed = !output_open(output, path, true);
    free(path);
    if (folder->has_failed) {
        free(output);
        return NULL;
    }
    must(array_push(&folder->outputs, output));
    return output->file;
}

bool folder_close(struct folder *folder)
{
    /* A full disk must show before the first file takes its name. */
    bool is_whole = !folder->has_failed;
    ARRAY_EACH (item, &folder->outputs) {
        const struct output *output = *item;
        if (is_whole && (fflush(output->file) != 0 || ferror(output->file)))
            is_whole = fail("cannot write '%s': %s", output->path ? output->path : "stdout", strerror(errno));
    }
    ARRAY_EACH (output, &folder->outputs) {
        if (is_whole)
            is_whole = output_close(*output, true);
        else
            output_discard(*output);
        free(*output);
    }
    array_free(&folder->outputs);
    return is_whole;
}
