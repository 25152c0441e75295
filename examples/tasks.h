/* A small runtime: worker threads run queued tasks, and tasks with the same key share their memory. */
#ifndef TASKS_H
#define TASKS_H

#include <stddef.h>
#include <stdint.h>

typedef void (*task_function)(void *memory);

/* Queues a task. Its memory is zeroed unless a task with this key is still pending. Returns 0, or -1. */
int tasks_submit(const char *name, task_function function, int64_t key, size_t bytes);

/* Returns once no task is pending. */
void tasks_wait(void);

#endif
