/* The socket on which processes offer their segments. */
#include "recorder/listener.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#include "support/messages.h"

/* A process connects, makes its segment and then sends. One that is stopped in between is not waited for. */
enum {
    OFFER_PATIENCE_MS = 5000
};

bool listener_open(struct listener *listener)
{
    listener->socket = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener->socket < 0 || getrandom(&listener->address, sizeof listener->address, 0) != sizeof listener->address)
        return fail("cannot make the recorder's socket: %s", strerror(errno));
    struct sockaddr_un address;
    socklen_t length = recorder_socket_address(&listener->address, &address);
    if (bind(listener->socket, (struct sockaddr *)&address, length) != 0 || listen(listener->socket, SOMAXCONN) != 0)
        return fail("cannot listen on the recorder's socket: %s", strerror(errno));
    return true;
}

static bool receive(int connection, struct arrival *arrival)
{
    union offer_files control;
    struct iovec body = {&arrival->offer, sizeof arrival->offer};
    struct msghdr message = {.msg_iov = &body, .msg_iovlen = 1, .msg_control = &control};
    message.msg_controllen = sizeof control;
    (void)poll(&(struct pollfd){connection, POLLIN, 0}, 1, OFFER_PATIENCE_MS);
    ssize_t length = recvmsg(connection, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
    const struct cmsghdr *files = length < 0 ? NULL : CMSG_FIRSTHDR(&message);
    if (files && files->cmsg_level == SOL_SOCKET && files->cmsg_type == SCM_RIGHTS)
        memcpy(arrival->files, CMSG_DATA(files), MIN(files->cmsg_len - CMSG_LEN(0), sizeof arrival->files));
    return length == sizeof arrival->offer;
}

static bool read_offer(const struct listener *listener, int connection, struct arrival *arrival)
{
    struct ucred peer;
    socklen_t length = sizeof peer;
    /* A program that root started may have changed its user. No other can. */
    if (getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &length) != 0 || (peer.uid != geteuid() && geteuid()))
        return false;
    arrival->pid = peer.pid;
    return receive(connection, arrival) && arrival->offer.token == listener->address.token;
}

bool listener_accept(const struct listener *listener, struct arrival *arrival)
{
    int connection;
    while ((connection = accept4(listener->socket, NULL, NULL, SOCK_CLOEXEC)) >= 0) {
        *arrival = (struct arrival){.files = {-1, -1}};
        bool is_ours = read_offer(listener, connection, arrival);
        close(connection);
        if (is_ours)
            return true;
        for (size_t i = 0; i < OFFER_FILE_COUNT; i++) {
            if (arrival->files[i] >= 0)
                close(arrival->files[i]);
        }
    }
    return false;
}
