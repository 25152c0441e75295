/* Where a command's result goes. */
#include "support/output.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "support/messages.h"

#define ACCESS_LIST "system.posix_acl_access"

static struct output *volatile pending;

static void remove_and_die(int signal_number)
{
    for (const struct output *output = pending; output; output = output->next)
        unlink(output->temporary);
    signal(signal_number, SIG_DFL);
    raise(signal_number);
}

/* One that will replace a file is its owner's alone until it is whole. */
static FILE *open_temporary(struct output *output, bool replaces)
{
    static const int endings[] = {SIGHUP, SIGINT, SIGTERM};
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        if (signal(endings[i], remove_and_die) == SIG_IGN)
            signal(endings[i], SIG_IGN);
    }
    output->temporary = format_string("%s.%d.part", output->path, (int)getpid());
    int file =
        open(output->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, replaces ? S_IRUSR | S_IWUSR : DEFFILEMODE);
    if (file < 0)
        return NULL;
    output->next = pending;
    pending = output;
    return must_have(fdopen(file, "w"));
}

/* Returns whether `file` has the access list of `path`, or like it none. */
static bool copy_access_list(const char *path, int file)
{
    char *list = must_have(malloc(XATTR_SIZE_MAX));
    ssize_t size = getxattr(path, ACCESS_LIST, list, XATTR_SIZE_MAX);
    bool is_copied = size > 0 ? fsetxattr(file, ACCESS_LIST, list, (size_t)size, 0) == 0
                              : fremovexattr(file, ACCESS_LIST) == 0 || errno == ENODATA || errno == ENOTSUP;
    free(list);
    return is_copied;
}

/* Gives the temporary the owner, group and rights of the file that it replaces, as far as we may. Rights that were
 * meant for one group never go to another. */
static void inherit_rights(const struct output *output)
{
    struct stat old;
    if (stat(output->path, &old) != 0)
        return;
    int file = fileno(output->file);
    mode_t mode = old.st_mode & ACCESSPERMS;
    bool has_group = fchown(file, old.st_uid, old.st_gid) == 0 || fchown(file, (uid_t)-1, old.st_gid) == 0;
    if (!has_group || !copy_access_list(output->path, file))
        mode &= ~(mode_t)S_IRWXG | (mode & S_IRWXO) << 3;
    (void)fchmod(file, mode);
}

static void forget_paths(struct output *output)
{
    struct output *volatile *link = &pending;
    while (*link && *link != output)
        link = &(*link)->next;
    if (*link)
        *link = output->next;
    free(output->temporary);
    free(output->path);
    *output = (struct output){0};
}

static bool is_own_stdout(const struct stat *status)
{
    struct stat own;
    return fstat(STDOUT_FILENO, &own) == 0 && own.st_dev == status->st_dev && own.st_ino == status->st_ino;
}

bool output_open(struct output *output, const char *path, bool may_replace)
{
    signal(SIGXFSZ, SIG_IGN); /* a write past the limit then fails like any other */
    *output = (struct output){.file = stdout};
    struct stat status;
    bool exists = path && stat(path, &status) == 0;
    if (!path || strcmp(path, "-") == 0 || (exists && is_own_stdout(&status)))
        return true;
    if (!*path)
        return fail("the name of the output is empty");
    if (exists && S_ISREG(status.st_mode) && status.st_size > 0 && !may_replace)
        return fail("'%s' already exists; choose another name, or pass --force to replace it", path);

    output->path = exists ? realpath(path, NULL) : NULL; /* a link stays a link */
    if (!output->path)
        output->path = must_have(strdup(path));
    output->file = exists && !S_ISREG(status.st_mode) ? fopen(path, "we") : open_temporary(output, exists);
    if (output->file)
        return true;
    complain("cannot write '%s': %s", path, strerror(errno));
    forget_paths(output);
    return false;
}

bool output_close(struct output *output, bool is_complete)
{
    int error = fflush(output->file) != 0 || ferror(output->file) ? errno : 0;
    if (output->temporary && is_complete && !error)
        inherit_rights(output);
    if (output->path && fclose(output->file) != 0 && !error)
        error = errno;
    if (output->temporary && is_complete && !error && rename(output->temporary, output->path) != 0)
        error = errno;
    if (output->temporary && (error || !is_complete))
        unlink(output->temporary);
    if (error)
        complain("cannot write '%s': %s", output->path ? output->path : "stdout", strerror(error));
    forget_paths(output);
    return is_complete && !error;
}

void output_discard(struct output *output)
{
    if (output->path)
        fclose(output->file);
    if (output->temporary)
        unlink(output->temporary);
    forget_paths(output);
}

const char *output_temporary_name(const FILE *file)
{
    for (const struct output *output = pending; output; output = output->next) {
        if (output->file == file)
            return output->temporary;
    }
    return NULL;
}

bool output_make_folder(const char *path, bool may_replace)
{
    if (strcmp(path, "-") == 0)
        return fail("this format is a folder of files; it cannot go to stdout");
    DIR *folder = mkdir(path, ACCESSPERMS) == 0 || errno == EEXIST ? opendir(path) : NULL;
    if (!folder)
        return fail("cannot write into '%s': %s", path, strerror(errno));
    bool is_empty = true;
    for (const struct dirent *entry; is_empty && (entry = readdir(folder));)
        is_empty = strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0;
    closedir(folder);
    return is_empty || may_replace ||
           fail("'%s' is not empty; choose another name, or pass --force to replace files in it", path);
}
