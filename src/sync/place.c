/* Reads redis://HOST[:PORT]/NAME. */
#include <stdio.h>

#include "sync/sync.h"

#define SCHEME "redis://"
#define URL_FORM "write it as " SCHEME "HOST:PORT/NAME"
#define LETTERS_AND_DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

enum { USUAL_PORT = 6379 };

bool sync_is_url(const char *text) {
    return string_starts_with(text + strspn(text, LETTERS_AND_DIGITS), "://");
}

/* Copies the longest run of `allowed` characters, and moves past it. False if it is empty or does
 * not fit. */
static bool take_run(const char **text, const char *allowed, char *out, size_t room) {
    size_t length = strspn(*text, allowed);
    if (!length || length >= room) return false;
    memcpy(out, *text, length);
    *text += length;
    return true;
}

static bool take_character(const char **text, char wanted) {
    bool found = **text == wanted;
    *text += found;
    return found;
}

static bool take_host(const char **text, struct sync_place *place) {
    if (!take_character(text, '['))
        return take_run(text, LETTERS_AND_DIGITS ".-_", place->host, sizeof place->host);
    return take_run(text, LETTERS_AND_DIGITS ":.%", place->host, sizeof place->host) &&
           take_character(text, ']');
}

static bool take_port(const char **text, struct sync_place *place) {
    char digits[sizeof "65535"] = "";
    place->port = USUAL_PORT;
    if (!take_character(text, ':')) return true;
    if (!take_run(text, "0123456789", digits, sizeof digits)) return false;
    place->port = (int)strtol(digits, NULL, 10);
    return place->port > 0 && place->port <= UINT16_MAX;
}

/* No message repeats the URL, in case there is a password in it. */
static bool read_url(struct sync_place *place, const char *text, harrier_error *err) {
    if (strpbrk(text, "@?"))
        return fail(err, "the URL may hold no password, since anyone can see a command line; put "
                         "it in HARRIER_REDIS_PASSWORD");
    if (string_starts_with(text, "rediss:"))
        return fail(err, "Harrier does not speak TLS; use " SCHEME " through a tunnel");
    if (!string_starts_with(text, SCHEME)) return fail(err, "only Redis URLs are known; " URL_FORM);
    text += strlen(SCHEME);
    if (!take_host(&text, place)) return fail(err, "the URL has no host; " URL_FORM);
    if (!take_port(&text, place)) return fail(err, "the URL's port must be from 1 to 65535");
    if (take_character(&text, '/') &&
        take_run(&text, LETTERS_AND_DIGITS ".-_", place->campaign, sizeof place->campaign) &&
        !*text)
        return true;
    return fail(err, "the URL must end in a name of 1 to %zu letters, digits and .-_; " URL_FORM,
                sizeof place->campaign - 1);
}

/* Leaves `out` alone if the variable is unset or empty. */
static bool take_variable(const char *name, char *out, size_t room, harrier_error *err) {
    const char *value = getenv(name);
    if (value && *value && (size_t)snprintf(out, room, "%s", value) >= room)
        return fail(err, "%s is over the limit of %zu bytes", name, room - 1);
    unsetenv(name);
    return true;
}

bool sync_place_read(struct sync_place *place, const char *text, harrier_error *err) {
    *place = (struct sync_place){.text = text, .redis = sync_is_url(text)};
    if (!place->redis) return *text || fail(err, "--sync needs a folder or a URL");
    return read_url(place, text, err) &&
           take_variable("HARRIER_REDIS_USER", place->user, sizeof place->user, err) &&
           take_variable("REDISCLI_AUTH", place->password, sizeof place->password, err) &&
           take_variable("HARRIER_REDIS_PASSWORD", place->password, sizeof place->password, err);
}
