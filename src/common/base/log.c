/* Messages from libpitot. */
#include "base/log.h"

#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/slots.h"

enum {
    MESSAGE_BYTES = 1024
};

struct error_slot {
    struct slot slot;
    char message[MESSAGE_BYTES];
};

static struct slots error_slots;
static FAST_THREAD_LOCAL struct error_slot *own_error;

/* The callback and its pointer change together, under a sequence count that is odd meanwhile. */
static struct {
    _Atomic unsigned sequence;
    _Atomic(pitot_log_callback) callback;
    _Atomic(void *) user;
} sink;

_Atomic int log_level;

static void forget_error(struct slot *slot)
{
    (void)slot;
    own_error = NULL;
}

/* The thread that was changing the sink is not in the child. */
static void after_fork_in_child(void)
{
    atomic_fetch_and(&sink.sequence, ~1U);
}

__attribute__((constructor)) static void initialize(void)
{
    pthread_atfork(NULL, NULL, after_fork_in_child);
    slots_initialize(&error_slots, sizeof(struct error_slot), forget_error);
}

void pitot_log_set(pitot_log_level level, pitot_log_callback callback, void *user)
{
    unsigned even;
    do
        even = atomic_load(&sink.sequence) & ~1U;
    while (!atomic_compare_exchange_weak(&sink.sequence, &even, even + 1));
    atomic_store(&sink.callback, callback);
    atomic_store(&sink.user, user);
    atomic_store(&log_level, (int)level);
    atomic_store(&sink.sequence, even + 2);
}

static void deliver(pitot_log_level level, char *message)
{
    unsigned sequence;
    pitot_log_callback callback;
    void *user;
    do {
        sequence = atomic_load(&sink.sequence);
        callback = atomic_load(&sink.callback);
        user = atomic_load(&sink.user);
    } while (sequence % 2 || sequence != atomic_load(&sink.sequence));

    if (callback) {
        callback(level, message, user);
        return;
    }
    for (char *letter = message; *letter; letter++) {
        if ((unsigned char)*letter < ' ')
            *letter = '?';
    }
    (void)dprintf(STDERR_FILENO, "pitot: %s\n", message);
}

void log_message(pitot_log_level level, const char *format, ...)
{
    if (!log_wants(level))
        return;
    int saved_errno = errno;
    char message[MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    deliver(level, message);
    errno = saved_errno;
}

void set_last_error(const char *format, ...)
{
    if (!own_error)
        own_error = (struct error_slot *)slots_claim(&error_slots);
    if (!own_error)
        return;
    int saved_errno = errno;
    char message[MESSAGE_BYTES]; /* an argument may be the previous message */
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    memcpy(own_error->message, message, strlen(message) + 1);
    errno = saved_errno;
}

const char *pitot_last_error(void)
{
    return own_error ? own_error->message : "";
}
