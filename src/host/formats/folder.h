/* The files of an export that is a folder. They appear together, or none does. Each function says why if it fails. */
#ifndef FORMATS_FOLDER_H
#define FORMATS_FOLDER_H

#include "base/array.h"
#include "support/output.h"

struct folder {
    const char *path;
    bool has_failed;
    ARRAY(struct output *) outputs;
};

/* As output_make_folder(). If it fails, the folder needs no closing. */
bool folder_open(struct folder *folder, const char *path, bool may_replace);

/* Opens "STEM.ENDING", which the folder will close. NULL once the folder has failed. */
FILE *folder_add(struct folder *folder, const char *stem, const char *ending);

/* If any file could not be written, it keeps none. */
bool folder_close(struct folder *folder);

#endif
