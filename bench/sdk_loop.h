/* The named loops of sdk_loop. */
#ifndef BENCH_SDK_LOOP_H
#define BENCH_SDK_LOOP_H

struct loop {
    const char *name;
    void (*run)(long count);
};

/* clang-format off */
#define LOOP(function) {#function, function}
/* clang-format on */

/* The last of each has no name. */
extern const struct loop buffer_loops[];
extern const struct loop memory_loops[];

#endif
