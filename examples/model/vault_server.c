/* Serves the vault on a UDP port of 127.0.0.1. */
#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "vault.h"

int main(int argc, char **argv) {
    if (argc != 2) {
        fputs("usage: vault PORT\n", stderr);
        return 2;
    }
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)strtoul(argv[1], NULL, 10)),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int fd = socket(AF_INET, SOCK_DGRAM, 0);
    if (fd < 0 || bind(fd, (struct sockaddr *)&address, sizeof address) != 0) {
        perror("vault");
        return 1;
    }
    struct vault vault = {.state = IDLE};
    for (;;) {
        uint8_t message[512];
        socklen_t address_size = sizeof address;
        ssize_t size =
            recvfrom(fd, message, sizeof message, 0, (struct sockaddr *)&address, &address_size);
        if (size < 0) continue;
        const char *reply = vault_handle(&vault, message, (size_t)size);
        sendto(fd, reply, strlen(reply), 0, (struct sockaddr *)&address, address_size);
    }
}
