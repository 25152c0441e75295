/* Runs a small program for what it prints. */
#include "runtimes/capture.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/messages.h"

/* Returns 0, or an error number. */
static int spawn(pid_t *pid, char *const *arguments, char *const *environment, int output)
{
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    sigset_t no_signals;
    sigemptyset(&no_signals);
    must(posix_spawn_file_actions_init(&files) == 0 && posix_spawnattr_init(&attributes) == 0);
    posix_spawnattr_setsigmask(&attributes, &no_signals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    int error = posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
    error = error ? error : posix_spawn_file_actions_addopen(&files, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    error = error ? error : posix_spawn(pid, arguments[0], &files, &attributes, arguments, environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return error;
}

FILE *capture_output(char *const *arguments, char *const *environment)
{
    FILE *output = tmpfile();
    if (!output)
        return NULL;
    pid_t pid;
    int error = spawn(&pid, arguments, environment, fileno(output));
    if (error) {
        complain("cannot run '%s': %s", arguments[0], strerror(error));
        fclose(output);
        return NULL;
    }
    waitpid(pid, NULL, 0);
    rewind(output);
    return output;
}
