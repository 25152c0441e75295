/* NVIDIA's CUPTI library, opened at run time, and what to tell the user when it does not serve. */
#ifndef ADAPTERS_CUDA_LIBRARY_H
#define ADAPTERS_CUDA_LIBRARY_H

#include <stdbool.h>

#include <cupti.h>

#define CUPTI_FUNCTIONS(each)                                                                                         \
    each(GetVersion) each(GetResultString) each(Subscribe) each(EnableDomain) each(EnableCallback) each(GetTimestamp) \
        each(GetContextId) each(GetDeviceId) each(GetStreamIdEx) each(ActivityRegisterCallbacks) each(ActivityEnable) \
            each(ActivityGetNextRecord) each(ActivityGetNumDroppedRecords) each(ActivityFlushAll)

/* NOLINTNEXTLINE(bugprone-macro-parentheses): `name` is declared here */
#define CUPTI_MEMBER(name) __typeof__(cupti##name) *name;

/* Fixed once it is open. */
extern struct cupti {
    CUPTI_FUNCTIONS(CUPTI_MEMBER)
    uint32_t version;
    const char *path;
} cupti;

struct message {
    char text[768];
};

/* Call once. These three fill in the message when they return false. */
bool cupti_open(struct message *why);
bool cupti_subscribe(CUpti_SubscriberHandle *subscriber, CUpti_CallbackFunc callback, struct message *why);

/* Whether the activity records of this version are laid out as the adapter reads them. */
bool cupti_has_known_records(struct message *why);

const char *cupti_result_name(CUptiResult result);

#endif
