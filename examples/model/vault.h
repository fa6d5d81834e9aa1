/* A small storage protocol. A client says HELLO, proves that it knows the secret, reserves a
 * locker, and then writes to it and reads from it. A message is:
 *
 *     "VT"  kind:1  sequence:1  session:2  argument:2  size:1  data:size  check:1
 *
 * Numbers are big-endian. vault.lus describes the same protocol. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct vault {
    enum { IDLE, GREETED, TRUSTED, RESERVED } state;
    unsigned session;
    uint8_t sequence;
    uint8_t *locker;
    size_t locker_size;
};

/* The size of the message that `bytes` starts with; 0 if not all of it is there. */
size_t vault_message_size(const uint8_t *bytes, size_t available);
/* Returns the reply. */
const char *vault_handle(struct vault *vault, const uint8_t *bytes, size_t size);
void vault_reset(struct vault *vault);
