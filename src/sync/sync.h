/* Sharing a campaign: with AFL++ through its sync folder, or with other Harriers through Redis.
 *
 * The output folder is the truth. A thread of this module sends what is in OUT/corpus and
 * OUT/findings, and fetches what others found, so no call but the first and the last ever waits for
 * a disk or a network. Any thread may call the others, and they do nothing when given NULL. */
#pragma once

#include "base/digest.h"
#include "finding/run_record.h"

/* What follows --sync, and the credentials that go with it. */
struct sync_place {
    const char *text; /* safe to print */
    bool redis;
    char host[256], campaign[128];
    int port;
    char user[256], password[1024];
};

bool sync_is_url(const char *text);
/* Borrows `text`. Call it before anything is stored or started: it refuses a URL with a password in
 * it, and takes the password out of the environment so that no target inherits it. */
bool sync_place_read(struct sync_place *place, const char *text, harrier_error *err);

struct sync_options {
    const struct sync_place *place;
    const char *out;      /* the output folder, which exists */
    const char *program;  /* the target, to name it to others; it is copied */
    size_t largest_input; /* larger imports are skipped with a notice */
    struct notices notices;
};

struct sync;

/* Makes a first exchange. A server that is away is only a notice; one that refuses is an error. */
struct sync *sync_open(const struct sync_options *options, harrier_error *err);
/* Sends what is left, so call it when all inputs and findings are stored. */
void sync_close(struct sync *sync);

/* Says that OUT/corpus has a new file. Findings need no such call. */
void sync_offer(struct sync *sync, struct digest name);
/* Runs, crashes and seconds are those of this call of Harrier alone, since workers' are added up.
 */
void sync_publish(struct sync *sync, struct run_totals totals);
/* Takes an input that someone else found, to be run like any other. False if none is waiting, which
 * costs one load. */
bool sync_poll(struct sync *sync, struct buf *input);

/* Fills the empty folder `out` with the findings and totals of a Redis campaign, as if all of its
 * workers had been one. */
bool sync_download(const struct sync_place *place, const char *out, struct notices notices,
                   harrier_error *err);
