/* Brings a whole campaign out of Redis, for a report. */
#include <math.h>
#include <time.h>

#include "base/file.h"
#include "base/json.h"
#include "finding/record.h"
#include "sync/bundle.h"
#include "sync/redis_client.h"

/* A worker checks in every second; one that has not for this long has gone. */
enum { SILENCE_SECONDS = 30 };

/* A field's value, or nothing if that is over ARGV[2] bytes. */
static const char READ_FIELD[] =
    "local size = redis.call('HSTRLEN', KEYS[1], ARGV[1]) "
    "return size <= tonumber(ARGV[2]) and redis.call('HGET', KEYS[1], ARGV[1]) or ''";

struct download {
    struct redis redis;
    struct notices notices;
    char *findings, *program;
    struct run_totals totals;
    double first, last; /* when the campaign began, and was last heard of */
    size_t workers, running;
};

typedef bool take_field(struct download *self, struct bytes name, struct bytes value,
                        harrier_error *why_not);

static bool take_finding(struct download *self, struct bytes id, struct bytes bundle,
                         harrier_error *why_not) {
    return bundle_unpack(bundle, self->findings, id, why_not);
}

static void add_worker(struct download *self, const json_t *record) {
    struct run_totals *all = &self->totals;
    struct run_totals own = run_totals_from_json(json_object_get(record, "totals"));
    all->runs += own.runs;
    all->accepted += own.accepted;
    all->crashes += own.crashes;
    all->hangs += own.hangs;
    /* Workers run each other's inputs, so the best knows what all do. */
    all->edges = max_size(all->edges, own.edges);
    all->edges_covered = max_size(all->edges_covered, own.edges_covered);

    if (!self->program) self->program = mem_string(record_text(record, "program"));

    double updated = json_number_value(json_object_get(record, "updated"));
    self->first =
        self->workers++ ? fmin(self->first, updated - own.seconds) : updated - own.seconds;
    self->last = fmax(self->last, updated);
    self->running += !json_is_true(json_object_get(record, "finished")) &&
                     (double)time(NULL) - updated < SILENCE_SECONDS;
}

static bool take_worker(struct download *self, struct bytes name, struct bytes text,
                        harrier_error *why_not) {
    (void)name;
    json_t *record = json_parse_stored("the entry", text, SYNC_FORMAT, why_not);
    if (!record) return false;
    add_worker(self, record);
    json_decref(record);
    return true;
}

static bool read_hash(struct download *self, enum redis_key which, take_field *take,
                      harrier_error *err) {
    struct redis *redis = &self->redis;
    const char *key = redis->keys[which];
    redisReply *names = redis_call(redis, REDIS_REPLY_ARRAY, err, "HKEYS %s", key);
    bool ok = names;
    for (size_t i = 0; ok && i < names->elements; i++) {
        struct bytes name = redis_item(names, i);
        redisReply *value = redis_call(redis, REDIS_REPLY_STRING, err, "EVAL %s 1 %s %b %d",
                                       READ_FIELD, key, name.data, name.size, BUNDLE_LIMIT);
        harrier_error why_not;
        ok = value;
        if (ok && !((value->len || fail(&why_not, "it is empty, or over the limit of %d MiB",
                                        BUNDLE_LIMIT >> 20)) &&
                    take(self, name, bytes_at(value->str, value->len), &why_not)))
            notice(self->notices, "skipped %.80s in %s: %s", name.data, key, why_not.message);
        freeReplyObject(value);
    }
    freeReplyObject(names);
    return ok;
}

static bool read_campaign(struct download *self, harrier_error *err) {
    struct redis *redis = &self->redis;
    if (!redis_connect(redis, err) || !read_hash(self, KEY_WORKERS, take_worker, err)) return false;
    if (!self->workers)
        return fail(err, "%s: no worker has joined a campaign of that name", redis->place->text);
    long long inputs = redis_count(redis, err, "SCARD %s", redis->keys[KEY_DIGESTS]);
    self->totals.corpus = (uint64_t)inputs;
    self->totals.seconds = self->last - self->first;
    return inputs >= 0 && folder_make(self->findings, err) &&
           read_hash(self, KEY_FINDINGS, take_finding, err);
}

bool sync_download(const struct sync_place *place, const char *out, struct notices notices,
                   harrier_error *err) {
    struct download self = {
        .redis.place = place, .notices = notices, .findings = path_join(out, "findings")};
    bool ok = read_campaign(&self, err);
    char *command[] = {"harrier", "fuzz", "--sync", (char *)place->text, "--", self.program, NULL};
    struct run_record *record = ok ? run_record_open(out, command, 0, err) : NULL;
    ok = record && run_record_save(record, &self.totals, err);
    if (ok)
        notice(notices, "workers that have joined: %zu; still running: %zu", self.workers,
               self.running);
    run_record_close(record);
    redis_disconnect(&self.redis);
    free(self.findings);
    free(self.program);
    return ok;
}
