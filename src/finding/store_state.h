/* What the files behind store.h share. */
#pragma once

#include <pthread.h>

#include "base/table.h"
#include "finding/known.h"
#include "finding/reduce.h"
#include "finding/store.h"

struct finding {
    struct identity identity;
    bool current; /* the identity is of this build, and so can be compared exactly */
    json_t *record;
    struct finding_summary summary; /* the record's main keys, and the current count of hits */
    struct buf smallest;            /* of the inputs that hit it */
    struct table others;            /* the numbers that name the files in others/ */
    bool edited;                    /* the user has changed input.min, so it is left alone */
    bool borrowed;                  /* it lies in a folder of --known, and is never written */
    bool confirming, minimising;    /* that is queued, or under way */
    unsigned turns;                 /* of minimising; one that cannot go on has all */
};

typedef VEC(struct finding *) finding_vec;

/* A failure that awaits its replays. */
struct doubt {
    struct finding *finding; /* NULL if only a replay can tell which bug it is, if any */
    struct identity identity;
    json_t *keys;     /* of finding.json, by the best run so far; may be NULL */
    bool slow;        /* a limit was reached */
    bool incidental;  /* it was met on the way to something else, and counts as no hit */
    bytes_vec inputs; /* the history, and last the input itself */
    const char *origin;
    const char *path; /* of the input's copy on disk; may be NULL */
    struct arena arena;
};

/* The inputs that await findings_check_exit. */
struct exit_input {
    struct bytes text;
    bool twice;
};

struct exit_checks {
    VEC(struct exit_input) inputs;
    size_t bytes;
    struct arena arena;
    bool running;
    double due_at;
};

/* What an earlier run left that takes whole time limits: its hangs, and its suspects. */
struct postponed {
    bool is_waiting, is_under_way;
    double due_at;
    VEC(struct doubt *) suspects;
};

struct finding_store {
    struct store_options options;
    struct symbols *symbols;
    struct fingerprint fingerprint;
    json_t *program; /* from target_describe */
    struct known known;
    finding_vec borrowed; /* those of `known.records` */
    struct background *background;
    atomic_size_t dismissed;

    pthread_mutex_t lock; /* for all below, and never held across a run */
    finding_vec findings;
    VEC(struct doubt *) doubts;
    size_t undecided;       /* doubts without a finding, queued or not */
    struct table sightings; /* how often each doubtful hang has been met */
    struct exit_checks exit_checks;
    struct postponed postponed;
    VEC(struct replayer *) idle;
    bool has_replayed;
    double finishing_since; /* 0 before findings_finish */
    struct arena arena;
};

/* Whoever replays on the store's behalf. It belongs to one thread. */
struct examiner {
    struct finding_store *store;
    struct replayer *replayer;
    struct background *background; /* if it works only within calls of findings_work */
    harrier_error *err;
};

/* store.c. Those that take a finding or an identity are called with the lock held. */

struct examiner examiner_begin(struct finding_store *store, harrier_error *err);
void examiner_end(struct examiner *examiner);

/* The finding that is this bug, or NULL. It may be one that no longer reproduced. */
struct finding *store_find(const struct finding_store *store, const struct identity *identity);
/* Adds a finding, or revives `old` if that is given. The caller sets the record, and writes it. */
struct finding *store_begin(struct finding_store *store, struct finding *old,
                            const struct identity *identity, struct bytes input, const char *origin,
                            harrier_error *err);
void store_set_identity(struct finding_store *store, struct finding *finding,
                        const struct identity *identity);
/* Records the present target. */
void store_set_target(const struct finding_store *store, struct finding *finding);
/* Brings the summary and the folder up to date. */
bool store_write(struct finding_store *store, struct finding *finding, struct bytes minimised,
                 harrier_error *err);
void store_announce(const struct finding_store *store, const struct finding *finding);

static inline bool finding_stands_alone(const struct finding *finding) {
    return record_count(finding->record, "reproduced");
}

static inline enum replay_way finding_way(const struct finding *finding) {
    return replay_way_for(finding->summary.kind);
}

/* finding_folder.c */

/* Reads input.min into `smallest`, and lists others/. */
bool folder_load(struct finding *finding, harrier_error *err);
/* Adds the content of the file at `name` in the finding's folder, or of each file below it. */
bool folder_read_inputs(const struct finding *finding, const char *name, struct arena *arena,
                        bytes_vec *inputs, harrier_error *err);
/* Makes the folder and its `input`, unless they are there. */
bool folder_begin(struct finding *finding, struct bytes input, harrier_error *err);
/* Sets `edited` if input.min is no longer what Harrier wrote. */
void folder_notice_edit(struct finding *finding);
/* Writes finding.json and report.txt; unless `only_counts`, also input.min, and syncs them. */
bool folder_write(struct finding *finding, bool only_counts, harrier_error *err);
/* Replaces sequence/, or removes it if there are no inputs. */
bool folder_write_sequence(struct finding *finding, const bytes_vec *inputs, harrier_error *err);
/* Keeps the input in others/, unless that has one of this number or is full. */
bool folder_keep_other(struct finding *finding, uint64_t number, struct bytes input,
                       harrier_error *err);

/* examine.c */

/* Stores or queues a failure that a replay showed besides the one that it looked for. */
bool store_meet(struct finding_store *store, const struct suspect *suspect,
                const struct evidence *failure, harrier_error *err);
/* With the lock held. `variant` is that of identity_variant, or 0. */
bool store_count_hit(struct finding *finding, struct bytes input, uint64_t variant,
                     harrier_error *err);
/* With the lock held. The first of a kind, if there are too many of it that no replay shows. */
struct finding *store_find_crowd(const struct finding_store *store, const char *kind);
/* Queues what the last run in this folder left unconfirmed. */
bool store_resume_doubts(struct finding_store *store, harrier_error *err);
void doubt_free(struct doubt *doubt);

/* confirm.c */

/* Replays the doubt's input, stores what that shows, and releases the doubt. `finding` becomes the
 * bug that it was, or NULL; `verdict` says whether that is new. */
bool examiner_confirm(struct examiner *examiner, struct doubt *doubt, struct finding **finding,
                      enum verdict *verdict);

/* work.c */

/* Asked before each run. It waits if the time of findings_work is up. */
bool examiner_may_confirm(struct examiner *examiner);
/* It stands still while the examiner waits. */
double examiner_clock(const struct examiner *examiner);
bool examiner_confirm_all(struct examiner *examiner);
/* Confirms all that is queued, and with `minimise` also minimises all that awaits it. */
bool examiner_catch_up(struct examiner *examiner, bool minimise);
void background_free(struct background *background);

/* exit_check.c */

/* With the lock held. */
enum backlog exit_checks_backlog(const struct finding_store *store);
/* Makes those that are due. */
bool examiner_check_exits(struct examiner *examiner);
void exit_checks_free(struct exit_checks *checks);

/* recheck.c */

/* Runs the old findings again, and those of --known. */
bool store_recheck(struct finding_store *store, harrier_error *err);
/* The hangs that were postponed; or else all the others. */
bool examiner_recheck(struct examiner *examiner, bool of_postponed);
