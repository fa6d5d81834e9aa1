/* Our end of a conversation with a server: a fresh socket for each trace. */
#pragma once

#include <sys/socket.h>

#include "base/buf.h"
#include "base/error.h"

struct endpoint {
    struct sockaddr_storage address;
    socklen_t size;
    bool tcp, loopback;
    unsigned port;
    char name[320]; /* such as "UDP port 69 of 127.0.0.1" */
};

/* `text` is PORT, which means 127.0.0.1, or HOST:PORT, or [IPV6]:PORT. */
bool endpoint_parse(const char *text, bool tcp, struct endpoint *endpoint, harrier_error *err);
/* Whether any process on this machine listens on its port. */
bool endpoint_is_taken(const struct endpoint *endpoint);

enum peer_state {
    PEER_OPEN,
    PEER_CLOSED, /* the server has ended this conversation, which is its right */
    PEER_REFUSED /* nothing listens */
};

struct peer {
    struct endpoint endpoint;
    enum peer_state state;
    int fd;
    bool follows, moved; /* to the port from which a UDP reply came */
    bool heard;          /* the server has certainly taken a message */
};

/* No call blocks for longer than `timeout`. With `follow`, later messages go to the port that last
 * replied, as TFTP needs. False only if there is no socket to be had. */
bool peer_open(struct peer *peer, const struct endpoint *endpoint, bool follow, double timeout,
               harrier_error *err);
void peer_send(struct peer *peer, struct bytes message);
/* Waits this long for a reply, then drops all that has come. */
void peer_receive(struct peer *peer, double seconds);
/* Tells a TCP server that no more is coming. */
void peer_finish(struct peer *peer);
/* With `abruptly`, TCP's ports are free again at once, and anything unread is lost. */
void peer_close(struct peer *peer, bool abruptly);
