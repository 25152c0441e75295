/* A test program is a table of scenarios. Usage: PROGRAM SCENARIO [ARGUMENT...] */
#ifndef TESTS_SCENARIO_H
#define TESTS_SCENARIO_H

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/compiler.h"

struct scenario {
    const char *name;
    void (*run)(void);
};

/* clang-format off */
#define SCENARIO(function) {#function, function}
/* clang-format on */

/* Each program defines it. The last has no name. */
extern const struct scenario scenarios[];

/* The arguments after the scenario's name. */
extern char **arguments;
long number_argument(int index);
bool has_argument(const char *word);

#define CHECK(condition) ((condition) ? (void)0 : check_failed(#condition, __FILE__, __LINE__))
_Noreturn void check_failed(const char *condition, const char *file, int line);

/* Prints the word and the pid, and waits for a line on stdin. */
void meet_the_test(const char *word);

/* Runs `body` on `count` threads at once, with each one's index. */
void run_threads(long count, void *(*body)(void *index));

long peak_resident_kib(void);

#endif
