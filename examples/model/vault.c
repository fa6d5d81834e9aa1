#include "vault.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum { HEADER_SIZE = 9, SMALLEST_LOCKER = 16, LARGEST_LOCKER = 4096 };
enum kind { HELLO = 1, PROVE, RESERVE, WRITE, WRITE_TEXT, READ, BYE };

struct message {
    unsigned kind, sequence, session, argument, size;
    const uint8_t *data;
};

size_t vault_message_size(const uint8_t *bytes, size_t available) {
    if (available < HEADER_SIZE) return 0;
    size_t size = HEADER_SIZE + (size_t)bytes[HEADER_SIZE - 1] + 1;
    return size <= available ? size : 0;
}

void vault_reset(struct vault *vault) {
    free(vault->locker);
    *vault = (struct vault){.state = IDLE};
}

static unsigned read_16(const uint8_t *bytes) { return bytes[0] * 256U + bytes[1]; }

static bool decode(const uint8_t *bytes, size_t size, struct message *message) {
    if (!size || vault_message_size(bytes, size) != size || memcmp(bytes, "VT", 2) != 0)
        return false;
    *message = (struct message){bytes[2],           bytes[3], read_16(bytes + 4),
                                read_16(bytes + 6), bytes[8], bytes + HEADER_SIZE};
    unsigned sum =
        message->kind + message->sequence + message->session + message->argument + message->size;
    return bytes[size - 1] == sum % 251;
}

static const char *prove(struct vault *vault, const struct message *message) {
    if (message->argument != (vault->session * 31 + 7) % 65521) return "wrong proof";
    vault->state = TRUSTED;
    return "ok";
}

static const char *reserve(struct vault *vault, const struct message *message) {
    if (message->argument < SMALLEST_LOCKER || message->argument > LARGEST_LOCKER)
        return "bad size";
    vault->locker = calloc(message->argument, 1);
    if (!vault->locker) return "full";
    vault->locker_size = message->argument;
    vault->state = RESERVED;
    return "ok";
}

static const char *use_locker(struct vault *vault, const struct message *message) {
    size_t end = (size_t)message->argument + message->size;
    if (!message->size || end > vault->locker_size) return "out of range";
    uint8_t *place = vault->locker + message->argument;
    if (message->kind == READ)
        return memcmp(place, message->data, message->size) == 0 ? "same" : "different";
    memcpy(place, message->data, message->size);
    /* The planted bug: text that ends exactly at the end of the locker leaves no room for this. */
    if (message->kind == WRITE_TEXT) vault->locker[end] = '\0';
    return "ok";
}

const char *vault_handle(struct vault *vault, const uint8_t *bytes, size_t size) {
    struct message message;
    if (!decode(bytes, size, &message)) return "garbled";
    if (message.kind == HELLO && message.sequence == 0) {
        vault_reset(vault);
        *vault = (struct vault){GREETED, message.session, .sequence = 1};
        return "ok";
    }
    if (vault->state == IDLE || message.session != vault->session ||
        message.sequence != vault->sequence)
        return "out of turn";
    vault->sequence++;
    if (message.kind == PROVE && vault->state == GREETED) return prove(vault, &message);
    if (message.kind == RESERVE && vault->state == TRUSTED) return reserve(vault, &message);
    if (message.kind >= WRITE && message.kind <= READ && vault->state == RESERVED)
        return use_locker(vault, &message);
    if (message.kind != BYE) return "not now";
    vault_reset(vault);
    return "ok";
}
