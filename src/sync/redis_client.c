#include "sync/redis_client.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>

/* A server that is silent for this long is taken to be away. It also bounds the wait at exit. */
static const struct timeval PATIENCE = {.tv_sec = 3};

/* Gives the id, size, content and digest of some entries. The server leaves out the content of an
 * oversized one, and stops at 4 MiB, so that nothing in the stream can swell a worker. */
static const char READ_INPUTS[] =
    "local out, total = {}, 0 "
    "for _, entry in ipairs(redis.call('XRANGE', KEYS[1], ARGV[1], '+', 'COUNT', 256)) do "
    "  local fields = {} "
    "  for i = 1, #entry[2], 2 do fields[entry[2][i]] = entry[2][i + 1] end "
    "  local size = fields.input and #fields.input or -1 "
    "  local input = size <= tonumber(ARGV[2]) and fields.input or '' "
    "  out[#out + 1] = {entry[1], size, input, string.sub(fields.sha1 or '', 1, 41)} "
    "  total = total + #input "
    "  if total > 4194304 then break end "
    "end "
    "return out";

enum { ENTRY_ID, ENTRY_SIZE, ENTRY_INPUT, ENTRY_DIGEST, ENTRY_PARTS };

void redis_disconnect(struct redis *redis) {
    if (redis->context) redisFree(redis->context);
    redis->context = NULL;
}

static void report_away(struct redis *redis, harrier_error *err) {
    const redisContext *context = redis->context;
    bool silent = context && context->err == REDIS_ERR_IO && errno == EAGAIN;
    const char *cause = silent ? "no answer" : context ? context->errstr : "out of memory";
    error_set(err, HARRIER_FAILED, "cannot reach %s: %s", redis->place->text, cause);
    redis->refused = false;
}

static bool begins_with_any(const char *text, const char *const *prefixes) {
    for (; *prefixes; prefixes++)
        if (string_starts_with(text, *prefixes)) return true;
    return false;
}

static void report_answer(struct redis *redis, const redisReply *reply, harrier_error *err) {
    static const char *const passing[] = {"LOADING", "BUSY", "MASTERDOWN", "ERR max number", NULL};
    static const char *const about_password[] = {"NOAUTH", "WRONGPASS", "ERR AUTH", NULL};
    const struct sync_place *place = redis->place;
    const char *answer = reply->type == REDIS_REPLY_ERROR ? reply->str : "something unexpected";
    redis->refused = !begins_with_any(answer, passing);
    /* A server may quote a command that it does not know, arguments and all. */
    bool secret = *place->password && (strstr(answer, place->password) || strstr(answer, "AUTH"));
    if (secret || begins_with_any(answer, about_password))
        error_set(err, HARRIER_BAD_INPUT, "%s %s; set HARRIER_REDIS_PASSWORD to the server's",
                  place->text, *place->password ? "refused the password" : "wants a password");
    else
        error_set(err, HARRIER_FAILED, "%s answered: %.300s", place->text, answer);
}

/* hiredis writes to its socket with write(), which raises SIGPIPE if the server has gone. */
static redisReply *command_without_sigpipe(redisContext *context, const char *format,
                                           va_list arguments) {
    sigset_t pipe, before;
    sigemptyset(&pipe);
    sigaddset(&pipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &pipe, &before);
    redisReply *reply = redisvCommand(context, format, arguments);
    int cause = errno;
    if (!reply) sigtimedwait(&pipe, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = cause;
    return reply;
}

static redisReply *call(struct redis *redis, int type, harrier_error *err, const char *format,
                        va_list arguments) {
    redisReply *reply = command_without_sigpipe(redis->context, format, arguments);
    if (reply && reply->type == type) return reply;
    if (reply)
        report_answer(redis, reply, err);
    else
        report_away(redis, err);
    freeReplyObject(reply);
    redis_disconnect(redis);
    return NULL;
}

redisReply *redis_call(struct redis *redis, int type, harrier_error *err, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    redisReply *reply = call(redis, type, err, format, arguments);
    va_end(arguments);
    return reply;
}

long long redis_count(struct redis *redis, harrier_error *err, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    redisReply *reply = call(redis, REDIS_REPLY_INTEGER, err, format, arguments);
    va_end(arguments);
    long long count = reply ? reply->integer : -1;
    freeReplyObject(reply);
    return count;
}

static bool log_in(struct redis *redis, harrier_error *err) {
    const struct sync_place *place = redis->place;
    redisReply *reply = *place->password
                            ? redis_call(redis, REDIS_REPLY_STATUS, err, "AUTH %s %s",
                                         *place->user ? place->user : "default", place->password)
                            : redis_call(redis, REDIS_REPLY_STATUS, err, "PING");
    bool ok = reply;
    freeReplyObject(reply);
    return ok;
}

bool redis_connect(struct redis *redis, harrier_error *err) {
    static const char *const words[KEY_COUNT] = {"inputs", "digests", "findings", "sizes",
                                                 "workers"};
    const struct sync_place *place = redis->place;
    for (int i = 0; i < KEY_COUNT; i++)
        snprintf(redis->keys[i], sizeof redis->keys[i], "harrier:{%s}:%s", place->campaign,
                 words[i]);
    redis->context = redisConnectWithTimeout(place->host, place->port, PATIENCE);
    if (!redis->context || redis->context->err ||
        redisSetTimeout(redis->context, PATIENCE) != REDIS_OK) {
        report_away(redis, err);
        redis_disconnect(redis);
        return false;
    }
    fcntl(redis->context->fd, F_SETFD, FD_CLOEXEC);
    return log_in(redis, err);
}

struct bytes redis_item(const redisReply *array, size_t index) {
    const redisReply *item =
        array->type == REDIS_REPLY_ARRAY && index < array->elements ? array->element[index] : NULL;
    return item && item->type == REDIS_REPLY_STRING ? bytes_at(item->str, item->len) : bytes_of("");
}

static struct stream_entry read_entry(const redisReply *parts, size_t largest) {
    struct stream_entry entry = {.id = (const char *)redis_item(parts, ENTRY_ID).data,
                                 .input = redis_item(parts, ENTRY_INPUT)};
    long long size = parts->elements == ENTRY_PARTS ? parts->element[ENTRY_SIZE]->integer : -1;
    entry.size = size < 0 ? 0 : (size_t)size;
    if (size < 0)
        entry.fault = "it has no field called input";
    else if (entry.size <= largest &&
             !bytes_equal(bytes_of(digest_of(entry.input).hex), redis_item(parts, ENTRY_DIGEST)))
        entry.fault = "its sha1 field is not that of its input";
    return entry;
}

long long redis_read_inputs(struct redis *redis, struct stream_cursor *cursor, size_t largest,
                            void (*visit)(void *context, const struct stream_entry *entry),
                            void *context, harrier_error *err) {
    redisReply *reply = redis_call(redis, REDIS_REPLY_ARRAY, err, "EVAL %s 1 %s (%s %llu",
                                   READ_INPUTS, redis->keys[KEY_INPUTS],
                                   *cursor->id ? cursor->id : "0-0", (unsigned long long)largest);
    if (!reply) return -1;
    for (size_t i = 0; i < reply->elements; i++) {
        struct stream_entry entry = read_entry(reply->element[i], largest);
        snprintf(cursor->id, sizeof cursor->id, "%s", entry.id);
        visit(context, &entry);
    }
    long long count = (long long)reply->elements;
    freeReplyObject(reply);
    return count;
}
