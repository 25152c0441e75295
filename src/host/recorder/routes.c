/* One way to the recorder. */
#include "recorder/routes.h"

#include <fcntl.h>
#include <glob.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "support/messages.h"

enum {
    SETUP_SECONDS = 60
};

static int open_folder(const char *path)
{
    return open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

/* A live recorder locks its folder right after it has made it, and before it makes the socket. */
static bool is_dead(int folder)
{
    struct stat status;
    if (fstat(folder, &status) != 0 || status.st_uid != geteuid())
        return false;
    bool is_past_setup =
        time(NULL) - status.st_mtime > SETUP_SECONDS || faccessat(folder, ROUTE_SOCKET_NAME, F_OK, AT_EACCESS) == 0;
    return is_past_setup && flock(folder, LOCK_EX | LOCK_NB) == 0;
}

/* What our own user's recorders left when they were killed. */
static void remove_dead_folders(size_t index)
{
    char *pattern = format_string("%s*", address_route_prefix(index));
    glob_t found = {0};
    glob(pattern, GLOB_NOSORT, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        int folder = open_folder(found.gl_pathv[i]);
        if (folder < 0)
            continue;
        if (is_dead(folder)) {
            unlinkat(folder, ROUTE_SOCKET_NAME, 0);
            rmdir(found.gl_pathv[i]);
        }
        close(folder);
    }
    globfree(&found);
    free(pattern);
}

/* Returns the path, which lies in `address`. */
static const char *name_folder(const struct recorder_address *recorder, size_t index, struct sockaddr_un *address)
{
    address_of_route(recorder, index, address);
    *strrchr(address->sun_path, '/') = '\0';
    return address->sun_path;
}

static bool make_folder(struct route *route, const char *path)
{
    if (mkdir(path, S_IRWXU) != 0)
        return false;
    route->folder = open_folder(path);
    if (route->folder < 0)
        rmdir(path);
    return route->folder >= 0 && flock(route->folder, LOCK_EX | LOCK_NB) == 0;
}

bool route_open(struct route *route, const struct recorder_address *recorder, size_t index)
{
    *route = (struct route){-1, -1};
    struct sockaddr_un address;
    if (index != ROUTE_ABSTRACT) {
        remove_dead_folders(index);
        if (!make_folder(route, name_folder(recorder, index, &address)))
            return false;
    }
    socklen_t length = address_of_route(recorder, index, &address);
    route->socket = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    return route->socket >= 0 && bind(route->socket, (struct sockaddr *)&address, length) == 0 &&
           listen(route->socket, SOMAXCONN) == 0;
}

void route_close(struct route *route, const struct recorder_address *recorder, size_t index)
{
    if (route->socket >= 0)
        close(route->socket);
    if (route->folder >= 0) {
        struct sockaddr_un address;
        unlinkat(route->folder, ROUTE_SOCKET_NAME, 0);
        rmdir(name_folder(recorder, index, &address));
        close(route->folder);
    }
    *route = (struct route){-1, -1};
}
