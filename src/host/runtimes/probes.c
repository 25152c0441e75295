/* Runs a runtime's probe. */
#include "runtimes/probes.h"

#include <string.h>

#include "runtimes/capture.h"
#include "runtimes/installation.h"
#include "support/messages.h"

FILE *probe_run(const struct known_runtime *runtime, char *const *arguments)
{
    struct environment environment = environment_inherit();
    char *outer = outer_installation();
    if (outer)
        environment_drop_paths_under(&environment, runtime->variables, outer);
    free(outer);
    environment_set(&environment, TOOLS_VARIABLE, NULL);
    runtime->enter(&(struct entry){arguments, &(struct filters){0}, &environment, .is_probe = true});
    FILE *output = capture_output(arguments, environment.entries.items);
    environment_free(&environment);
    return output;
}

void probe_check(const struct known_runtime *runtime, struct checkup *checkup, const char *probe,
                 const char *no_adapter)
{
    if (!is_installed(probe)) {
        checkup->say(VERDICT_ABSENT, runtime->name, format_string("%s", no_adapter));
        return;
    }
    char *arguments[] = {installed_path(probe), NULL};
    FILE *output = probe_run(runtime, arguments);
    char *line = NULL;
    bool has_spoken = false;
    for (size_t capacity = 0; output && getline(&line, &capacity, output) > 0; has_spoken = true) {
        char *text = line;
        const char *verdict = strsep(&text, " ");
        checkup->say(verdict, runtime->name, format_string("%s", text ? strsep(&text, "\n") : ""));
    }
    if (!has_spoken)
        checkup->say(VERDICT_PROBLEM, runtime->name, format_string("a driver crashed or hung when it was tried"));
    if (output)
        fclose(output);
    free(line);
    free(arguments[0]);
}
