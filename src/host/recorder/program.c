/* Starting a program under trace. */
#include "recorder/program.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/messages.h"
#include "support/secrets.h"

static _Noreturn void become_program(const struct program *program, int error_pipe)
{
    if (program->output >= 0) {
        dup2(program->output, STDOUT_FILENO);
        dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDERR_FILENO);
    }
    sigaction(SIGCHLD, program->child_action, NULL);
    sigprocmask(SIG_SETMASK, program->signal_mask, NULL);
    execvpe(program->arguments[0], program->arguments, program->environment);
    int error = errno;
    (void)!write(error_pipe, &error, sizeof error);
    _exit(STATUS_NOT_FOUND);
}

pid_t program_start(const struct program *program)
{
    int error_pipe[2];
    pid_t pid = pipe2(error_pipe, O_CLOEXEC) == 0 ? fork() : -1;
    if (pid < 0) {
        complain("cannot start a process: %s", strerror(errno));
        return -STATUS_RECORDER_FAILED;
    }
    if (pid == 0)
        become_program(program, error_pipe[1]);

    close(error_pipe[1]);
    int error = 0;
    ssize_t length = TEMP_FAILURE_RETRY(read(error_pipe[0], &error, sizeof error));
    close(error_pipe[0]);
    if (length <= 0)
        return pid;
    waitpid(pid, NULL, 0);
    char *name = mask_secrets(program->arguments[0]); /* it may be an assignment that was meant for a shell */
    if (error == ENOENT && !strchr(name, '/') && access(name, X_OK) == 0)
        complain("cannot run '%s': it is not in PATH (did you mean './%s'?)", name, name);
    else
        complain("cannot run '%s': %s", name, strerror(error));
    free(name);
    return error == ENOENT ? -STATUS_NOT_FOUND : -STATUS_CANNOT_EXECUTE;
}
