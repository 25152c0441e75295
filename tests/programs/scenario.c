/* A test program is a table of scenarios. */
#include "scenario.h"

#include <pthread.h>
#include <stdint.h>
#include <sys/resource.h>

enum {
    THREAD_STACK_BYTES = 1 << 20
};

char **arguments;

/* A runtime's leaks are not ours to find, and a crash that a test asks for must be a plain one.
 * NOLINTBEGIN(bugprone-reserved-identifier) */
__attribute__((visibility("default"), used)) const char *__asan_default_options(void);
const char *__asan_default_options(void)
{
    return "detect_leaks=0:handle_segv=0:use_sigaltstack=0:quarantine_size_mb=1";
}
/* NOLINTEND(bugprone-reserved-identifier) */

long number_argument(int index)
{
    return strtol(arguments[index], NULL, 10);
}

bool has_argument(const char *word)
{
    for (char **argument = arguments; *argument; argument++) {
        if (strcmp(*argument, word) == 0)
            return true;
    }
    return false;
}

void check_failed(const char *condition, const char *file, int line)
{
    fprintf(stderr, "%s:%d: failed: %s\n", file, line, condition);
    _exit(99);
}

void meet_the_test(const char *word)
{
    printf("%s %d\n", word, (int)getpid());
    for (int letter = 0; letter != '\n' && letter != EOF;)
        letter = getchar();
}

void run_threads(long count, void *(*body)(void *index))
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, THREAD_STACK_BYTES);
    pthread_t *threads = calloc((size_t)count, sizeof *threads);
    for (intptr_t i = 0; i < count; i++)
        CHECK(pthread_create(&threads[i], &attributes, body, (void *)i) == 0);
    for (long i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    free(threads);
    pthread_attr_destroy(&attributes);
}

long peak_resident_kib(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

int main(int argc, char **argv)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    const struct scenario *scenario = scenarios;
    while (argc > 1 && scenario->name && strcmp(scenario->name, argv[1]) != 0)
        scenario++;
    CHECK(argc > 1 && scenario->name);
    arguments = argv + 2;
    scenario->run();
    return 0;
}
