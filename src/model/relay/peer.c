#include "model/relay/peer.h"

#include <errno.h>
#include <math.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

/* What one datagram can carry. */
enum { DATAGRAM_LIMIT = 65507 };
/* A server that never stops talking must not hold us up. */
enum { MOST_READS = 256 };

static in_port_t *port_of(struct sockaddr_storage *address) {
    return address->ss_family == AF_INET ? &((struct sockaddr_in *)address)->sin_port
                                         : &((struct sockaddr_in6 *)address)->sin6_port;
}

static bool is_loopback(const struct sockaddr_storage *address) {
    if (address->ss_family == AF_INET)
        return ntohl(((const struct sockaddr_in *)address)->sin_addr.s_addr) >> 24 ==
               IN_LOOPBACKNET;
    return IN6_IS_ADDR_LOOPBACK(&((const struct sockaddr_in6 *)address)->sin6_addr);
}

static bool resolve(const char *host, struct endpoint *endpoint, harrier_error *err) {
    struct addrinfo *all, wanted = {.ai_socktype = SOCK_DGRAM};
    int problem = getaddrinfo(host, NULL, &wanted, &all);
    if (problem) return fail(err, "cannot find the host '%s': %s", host, gai_strerror(problem));
    /* A server that knows only one family most likely knows IPv4. */
    const struct addrinfo *chosen = all;
    for (const struct addrinfo *next = all->ai_next; next; next = next->ai_next)
        if (next->ai_family == AF_INET && chosen->ai_family != AF_INET) chosen = next;
    memcpy(&endpoint->address, chosen->ai_addr, chosen->ai_addrlen);
    endpoint->size = chosen->ai_addrlen;
    freeaddrinfo(all);
    *port_of(&endpoint->address) = htons((uint16_t)endpoint->port);
    endpoint->loopback = is_loopback(&endpoint->address);
    snprintf(endpoint->name, sizeof endpoint->name, "%s port %u of %s",
             endpoint->tcp ? "TCP" : "UDP", endpoint->port, host);
    return true;
}

bool endpoint_parse(const char *text, bool tcp, struct endpoint *endpoint, harrier_error *err) {
    const char *colon = strrchr(text, ':'), *digits = colon ? colon + 1 : text;
    unsigned long port = digits[strspn(digits, "0123456789")] ? 0 : strtoul(digits, NULL, 10);
    if (!port || port > UINT16_MAX)
        return fail(err, "--%s takes PORT or HOST:PORT, with a port from 1 to 65535, not '%s'",
                    tcp ? "tcp" : "udp", text);
    *endpoint = (struct endpoint){.tcp = tcp, .port = (unsigned)port};
    size_t size = colon ? (size_t)(colon - text) : 0;
    size_t bracket = size > 2 && text[0] == '[' && text[size - 1] == ']';
    char *host = size ? mem_copy(text + bracket, size - 2 * bracket) : mem_string("127.0.0.1");
    bool ok = resolve(host, endpoint, err);
    free(host);
    return ok;
}

/* row = NUMBER ":" ADDRESS ":" PORT ADDRESS ":" PORT STATE ..., in hexadecimal */
static bool is_listed(const char *table, const struct endpoint *endpoint) {
    FILE *file = fopen(table, "re");
    if (!file) return false;
    bool found = false;
    for (char row[512]; !found && fgets(row, sizeof row, file);) {
        unsigned port, state;
        found = sscanf(row, " %*u: %*[0-9A-F]:%x %*s %x", &port, &state) == 2 &&
                port == endpoint->port && (!endpoint->tcp || state == TCP_LISTEN);
    }
    fclose(file);
    return found;
}

bool endpoint_is_taken(const struct endpoint *endpoint) {
    return is_listed(endpoint->tcp ? "/proc/net/tcp" : "/proc/net/udp", endpoint) ||
           is_listed(endpoint->tcp ? "/proc/net/tcp6" : "/proc/net/udp6", endpoint);
}

bool peer_open(struct peer *peer, const struct endpoint *endpoint, bool follow, double timeout,
               harrier_error *err) {
    int family = endpoint->address.ss_family, on = 1;
    int fd = socket(family, (endpoint->tcp ? SOCK_STREAM : SOCK_DGRAM) | SOCK_CLOEXEC, 0);
    if (fd < 0) return fail_system_errno(err, "cannot make a socket for %s", endpoint->name);
    *peer = (struct peer){*endpoint, PEER_OPEN, fd, .follows = follow};
    struct timeval patience = {(time_t)timeout, (suseconds_t)(fmod(timeout, 1) * 1e6)};
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    if (!endpoint->tcp) {
        /* It stays unconnected, to hear other ports, so it must ask to be told of refusals. */
        setsockopt(fd, family == AF_INET ? SOL_IP : SOL_IPV6,
                   family == AF_INET ? IP_RECVERR : IPV6_RECVERR, &on, sizeof on);
        return true;
    }
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    if (connect(fd, (const struct sockaddr *)&endpoint->address, endpoint->size) != 0)
        peer->state = errno == ECONNRESET ? PEER_CLOSED : PEER_REFUSED;
    return true;
}

static void note_failure(struct peer *peer) {
    peer->state = peer->endpoint.tcp || peer->moved ? PEER_CLOSED : PEER_REFUSED;
}

void peer_send(struct peer *peer, struct bytes message) {
    const struct endpoint *to = &peer->endpoint;
    size_t size = to->tcp ? message.size : min_size(message.size, DATAGRAM_LIMIT);
    ssize_t sent =
        sendto(peer->fd, size ? message.data : (const void *)"", size, MSG_NOSIGNAL,
               to->tcp ? NULL : (const struct sockaddr *)&to->address, to->tcp ? 0 : to->size);
    if (sent < (ssize_t)size) note_failure(peer);
}

/* Only the port is taken: nothing that a reply says can turn us on another host. */
static void follow(struct peer *peer, struct sockaddr_storage *sender) {
    in_port_t *port = port_of(&peer->endpoint.address), senders_port = *port_of(sender);
    *port_of(sender) = *port;
    if (senders_port == *port || memcmp(sender, &peer->endpoint.address, peer->endpoint.size) != 0)
        return;
    *port = senders_port;
    peer->moved = true;
}

void peer_receive(struct peer *peer, double seconds) {
    if (seconds > 0 && peer->state == PEER_OPEN)
        poll(&(struct pollfd){peer->fd, .events = POLLIN}, 1,
             (int)ceil(fmin(seconds * 1000, INT32_MAX)));
    for (size_t reads = 0; reads < MOST_READS && peer->state == PEER_OPEN; reads++) {
        struct sockaddr_storage sender = {0};
        socklen_t size = sizeof sender;
        char dropped[4096];
        ssize_t got = recvfrom(peer->fd, dropped, sizeof dropped, MSG_DONTWAIT,
                               (struct sockaddr *)&sender, &size);
        if (got < 0 && (errno == EAGAIN || errno == EINTR)) break;
        if (got < 0 || (got == 0 && peer->endpoint.tcp)) {
            note_failure(peer);
            break;
        }
        if (peer->follows) follow(peer, &sender);
        peer->heard = true;
    }
    /* On loopback a refusal comes at once, so there silence is proof too. */
    peer->heard |= peer->endpoint.loopback && peer->state == PEER_OPEN;
}

void peer_finish(struct peer *peer) { shutdown(peer->fd, SHUT_WR); }

void peer_close(struct peer *peer, bool abruptly) {
    struct linger none = {.l_onoff = 1};
    if (abruptly && peer->endpoint.tcp)
        setsockopt(peer->fd, SOL_SOCKET, SO_LINGER, &none, sizeof none);
    close(peer->fd);
}
