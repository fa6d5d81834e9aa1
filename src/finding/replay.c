#include "finding/replay.h"

#include "finding/watcher.h"

/* Long enough to be past the target's start even on a busy machine. */
static const double BRIEF_SECONDS = 0.2;
enum { BRIEF_MEMORY_MB = 128 };

enum server { SERVER_ISOLATED, SERVER_FOR_LEAKS, SERVER_BATCHED, SERVER_REUSED, SERVERS };

struct replayer {
    struct target target, target_for_leaks;
    struct symbols *symbols;
    struct deadline deadline;
    struct executor *executors[SERVERS];
    struct watcher *watcher;
    bool cannot_watch;
};

struct replayer *replayer_new(const struct target *target, struct symbols *symbols,
                              struct deadline deadline) {
    struct replayer *replayer = mem_new(1, sizeof *replayer);
    replayer->target = *target;
    replayer->target.log = NULL;
    replayer->target.reject_output = NULL;
    replayer->target_for_leaks = replayer->target;
    replayer->target.leaks = false;
    replayer->symbols = symbols;
    /* A bug that is met as time runs out is still confirmed. */
    replayer->deadline.interrupted = deadline.interrupted;
    return replayer;
}

void replayer_keep_log(struct replayer *replayer, const char *log) {
    replayer->target.log = replayer->target_for_leaks.log = log;
}

void replayer_rest(struct replayer *replayer) {
    for (size_t i = 0; i < SERVERS; i++) {
        exec_close(replayer->executors[i]);
        replayer->executors[i] = NULL;
    }
}

void replayer_free(struct replayer *replayer) {
    if (!replayer) return;
    replayer_rest(replayer);
    watcher_free(replayer->watcher);
    free(replayer);
}

enum replay_way replay_way_for(const char *kind, const char *sanitizer) {
    /* Only the runtime knows for sure that an exit came from inside the harness. */
    if (strcmp(kind, "exit") == 0) return REPLAY_QUICK;
    if (!sanitizer || !*sanitizer) return REPLAY_WATCHED;
    return strcmp(kind, "memory-leak") == 0 ? REPLAY_FOR_LEAKS : REPLAY_QUICK;
}

static bool run_forked(struct replayer *replayer, enum server server, const struct bytes *inputs,
                       size_t count, struct evidence *evidence, harrier_error *err) {
    struct executor **executor = &replayer->executors[server];
    const struct target *target =
        server == SERVER_FOR_LEAKS ? &replayer->target_for_leaks : &replayer->target;
    bool isolate = server < SERVER_BATCHED;
    struct exec_options options = {
        .isolate = isolate, .watch_signals = isolate, .deadline = replayer->deadline};
    evidence_free(evidence);
    if (!*executor && !(*executor = exec_open(target, options, err)))
        return deadline_interrupted(replayer->deadline);
    if (server != SERVER_REUSED) exec_restart(*executor);
    struct outcome *outcomes = mem_new(count, sizeof *outcomes);
    bool ok = exec_run(*executor, inputs, count, (struct exec_request){0}, outcomes, err);
    for (size_t i = 0; ok && i < count && evidence->trouble == TROUBLE_NONE; i++)
        evidence_from_outcome(evidence, &outcomes[i], replayer->symbols);
    evidence->errors = arena_bytes(&evidence->arena, evidence->errors);
    free(outcomes);
    return ok;
}

static struct watch_limits limits_for(const struct replayer *replayer, enum replay_way way) {
    struct watch_limits limits = {replayer->target.timeout, replayer->target.memory_mb,
                                  replayer->deadline};
    if (way != REPLAY_BRIEF) return limits;
    if (limits.seconds > BRIEF_SECONDS) limits.seconds = BRIEF_SECONDS;
    limits.memory_mb = min_size(limits.memory_mb, max_size(limits.memory_mb / 16, BRIEF_MEMORY_MB));
    return limits;
}

static bool run_watched(struct replayer *replayer, enum replay_way way, struct bytes input,
                        struct evidence *evidence, harrier_error *err) {
    if (!replayer->watcher &&
        !(replayer->watcher = watcher_new(&replayer->target, replayer->symbols, err)))
        return false;
    if (!replayer->cannot_watch &&
        watcher_run(replayer->watcher, input, limits_for(replayer, way), evidence, err))
        return true;
    if (way == REPLAY_BRIEF) return evidence_free(evidence), true;
    /* If the target runs unwatched, it was ptrace that failed. */
    if (!run_forked(replayer, SERVER_ISOLATED, &input, 1, evidence, err)) return false;
    if (!replayer->cannot_watch)
        notice(replayer->target.notices,
               "ptrace is not allowed here, so some findings will have no stack");
    replayer->cannot_watch = true;
    return true;
}

bool replay(struct replayer *replayer, enum replay_way way, struct bytes input,
            struct evidence *evidence, harrier_error *err) {
    if (way == REPLAY_WATCHED || way == REPLAY_BRIEF)
        return run_watched(replayer, way, input, evidence, err);
    if (way == REPLAY_REUSING) return run_forked(replayer, SERVER_REUSED, &input, 1, evidence, err);
    bool leaks = way == REPLAY_FOR_LEAKS && replayer->target_for_leaks.leaks;
    if (!run_forked(replayer, leaks ? SERVER_FOR_LEAKS : SERVER_ISOLATED, &input, 1, evidence, err))
        return false;
    if (evidence->trouble == TROUBLE_NONE || evidence_has_place(evidence) ||
        evidence_is_slow(evidence) || replayer->cannot_watch)
        return true;
    struct evidence watched = {0};
    bool ok = run_watched(replayer, REPLAY_WATCHED, input, &watched, err);
    bool better = ok && (watched.trouble != TROUBLE_NONE || watched.resumed);
    evidence_free(better ? evidence : &watched);
    if (better) *evidence = watched;
    return ok;
}

bool replay_sequence(struct replayer *replayer, const struct bytes *inputs, size_t count,
                     struct evidence *evidence, harrier_error *err) {
    return run_forked(replayer, SERVER_BATCHED, inputs, count, evidence, err);
}
