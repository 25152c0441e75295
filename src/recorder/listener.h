/* The socket on which processes offer their segments. */
#ifndef RECORDER_LISTENER_H
#define RECORDER_LISTENER_H

#include "transport/segment.h"

struct listener {
    int socket;
    struct recorder_address address;
};

struct arrival {
    pid_t pid;
    int files[OFFER_FILE_COUNT]; /* -1 where none came; the caller closes the others */
    struct segment_offer offer;
};

/* Says why if it fails. */
bool listener_open(struct listener *listener);

/* Takes the next offer that bears our token. False when none is waiting. */
bool listener_accept(const struct listener *listener, struct arrival *arrival);

#endif
