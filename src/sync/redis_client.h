/* A connection to Redis or Valkey, and the keys of one campaign there. */
#pragma once

#include <hiredis/hiredis.h>

#include "sync/sync.h"

/* Each is harrier:{NAME}:WORD; docs/distributed.md says what they hold. */
enum redis_key { KEY_INPUTS, KEY_DIGESTS, KEY_FINDINGS, KEY_SIZES, KEY_WORKERS, KEY_COUNT };

/* The version of what is stored under the keys. */
enum { SYNC_FORMAT = 1 };

/* A zeroed one, given a place, is not connected yet. */
struct redis {
    const struct sync_place *place;
    redisContext *context;
    char keys[KEY_COUNT][160];
    bool refused; /* the last failure was the server's answer, and waiting will not change it */
};

/* Connects and logs in. */
bool redis_connect(struct redis *redis, harrier_error *err);
void redis_disconnect(struct redis *redis);

/* Runs a command, given as to hiredis: %s is a string and %b a pointer and a size. Returns a reply
 * of that `type`, for freeReplyObject. After any failure it returns NULL, and is disconnected. */
redisReply *redis_call(struct redis *redis, int type, harrier_error *err, const char *format, ...);
/* For a command that answers with a number; -1 on failure. */
long long redis_count(struct redis *redis, harrier_error *err, const char *format, ...);

/* Empty unless the array has a string at `index`. */
struct bytes redis_item(const redisReply *array, size_t index);

struct stream_entry {
    const char *id;
    const char *fault; /* why it is no input, or NULL */
    size_t size;
    struct bytes input; /* empty if `size` is over the largest wanted */
};

/* A place in the stream of inputs. A zeroed one is before the first. */
struct stream_cursor {
    char id[48];
};

/* Visits some of the entries after the cursor, and moves it. Returns how many; -1 on failure. */
long long redis_read_inputs(struct redis *redis, struct stream_cursor *cursor, size_t largest,
                            void (*visit)(void *context, const struct stream_entry *entry),
                            void *context, harrier_error *err);
