/* One way to the recorder, as transport/address.h has them: a listening socket, and the folder that it may lie in. */
#ifndef RECORDER_ROUTES_H
#define RECORDER_ROUTES_H

#include "transport/address.h"

struct route {
    int socket; /* -1 if there is none */
    int folder; /* which is locked while it is in use; -1 if there is none */
};

/* False, with errno, on failure. Either way it needs route_close(). */
bool route_open(struct route *route, const struct recorder_address *recorder, size_t index);
void route_close(struct route *route, const struct recorder_address *recorder, size_t index);

#endif
