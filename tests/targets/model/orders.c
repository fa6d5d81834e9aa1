/* Obeys one-byte orders: from standard input, or as a server (`orders tcp|udp PORT`) on loopback.
 * Most of them are planted bugs, which work only after an 'a' in the same conversation. */
#include <arpa/inet.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile int *volatile nowhere;
static volatile unsigned long turns;
static bool armed;
static int wear; /* lasts from one conversation to the next */

__attribute__((noinline)) static void crash(void) {
    *nowhere = 1; // NOLINT(clang-analyzer-core.NullDereference)
}

__attribute__((noinline)) static void spin(void) {
    for (;;) turns++;
}

static void crash_in_child(void) {
    if (fork() == 0) crash();
    wait(NULL);
}

static void obey(const char *orders, ssize_t count) {
    for (ssize_t i = 0; i < count; i++) {
        if (orders[i] == 'a') armed = true;
        if (orders[i] == 'q') exit(0);
        if (orders[i] == 'w' && ++wear == 3) crash();
        if (armed && orders[i] == 'c' && !getenv("MENDED")) crash();
        if (armed && orders[i] == 's') spin();
        if (armed && orders[i] == 'f') crash_in_child();
    }
}

static void converse(int fd) {
    char orders[256];
    armed = false;
    for (ssize_t count; (count = read(fd, orders, sizeof orders)) > 0;) obey(orders, count);
    close(fd);
}

int main(int argc, char **argv) {
    if (argc < 3) {
        converse(STDIN_FILENO);
        return 0;
    }
    bool tcp = strcmp(argv[1], "tcp") == 0;
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)strtoul(argv[2], NULL, 10)),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int fd = socket(AF_INET, tcp ? SOCK_STREAM : SOCK_DGRAM, 0), on = 1;
    if (tcp) setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    if (bind(fd, (struct sockaddr *)&address, sizeof address) != 0 || (tcp && listen(fd, 8) != 0)) {
        perror("orders");
        return 1;
    }
    for (;;) converse(tcp ? accept(fd, NULL, NULL) : dup(fd));
}
