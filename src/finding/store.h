/* One kind of finding: whatever found it, a bug is a folder OUT/findings/ID with `input`,
 * `input.min`, `report.txt` and `finding.json`. Threads may share a store. */
#pragma once

#include "base/json.h"
#include "base/shrinker.h"
#include "finding/target_facts.h"

struct evidence;
struct finding_store;
struct finding_summary;

/* What minimising one finding may take, unless the options say otherwise. */
enum { USUAL_MINIMISE_RUNS = 2000 };

struct store_options {
    const char *out; /* the output folder, which the caller has made and locked */
    /* NULL for a store that runs nothing, and so takes findings by findings_add alone. */
    const struct target *target;
    struct shrinker shrinker; /* tried before shrinking by bytes */
    struct deadline deadline; /* when due, there is no more minimising */
    uint64_t minimise_runs;   /* for each finding; 0 for the usual */
    bool minimise_later; /* findings_examine confirms, and leaves the rest to findings_finish */
    bool never_minimise;
    bool deferred;       /* findings_examine runs nothing, and leaves all to findings_work */
    bool hangs_can_wait; /* if deferred: it replays an earlier run's hangs after a minute */
    bool reuse_process;  /* the target is a harness, whose process runs many inputs */
    char *const *known;  /* the paths of --known, ending in NULL; may be NULL */
    /* Told of each new finding once it is on disk, whoever met it and in any thread. It must not
     * call the store. May be NULL. */
    void (*on_finding)(void *context, const struct finding_summary *summary);
    void *context;
    /* Asked at the start about each old finding that came from findings_add: SHRINK_DROP marks it
     * as no longer reproducing. Without it they stay as they are. */
    struct shrink_test recheck;
};

/* Reads the findings already there, and runs them again unless the target is surely unchanged. */
struct finding_store *findings_open(const struct store_options *options, harrier_error *err);
/* Writes the counts that changed. */
bool findings_save(struct finding_store *store, harrier_error *err);
/* Saves, and releases the store. The next to open it takes up the work that is left. */
bool findings_close(struct finding_store *store, harrier_error *err);

/* A run that went wrong, or a harness's call of exit(). */
struct suspect {
    struct bytes input;
    const struct outcome *outcome;
    /* The latest inputs that the same process ran before it, oldest first; may be none. */
    const struct bytes *history;
    size_t history_count;
    const char *origin; /* the input's file name, if it has one */
};

/* Points into the store, which must outlive it. */
struct finding_summary {
    const char *id;
    const char *kind;     /* such as "heap-buffer-overflow", "SIGSEGV", "hang" */
    const char *category; /* "crash", "killed", "exit", "hang", "out-of-memory" or "other" */
    const char *function; /* the innermost of the project's own; "" if unknown */
    const char *caller;   /* if that is a mere helper, the function behind it; or "" */
    const char *location; /* "file:line"; "" if unknown */
    const char *message;  /* one line on what happened */
    const char *severity;
    const char *folder; /* OUT/findings/ID, to which the caller may add files */
    struct bytes minimised;
    uint64_t hits;
    bool reproduces; /* false for an old finding that a changed target no longer has */
    bool flaky;      /* some replays passed */
    bool known;      /* by --known */
};

enum verdict {
    FINDING_NEW,
    FINDING_KNOWN, /* the store has it already */
    FINDING_NONE   /* no fault of the target's; or, if deferred, not yet shown to be one */
};

/* Groups each failure of the run by its stack. One that the store has costs microseconds. A new one
 * is on disk when this returns, as a finding if it is surely one. Unless that is deferred, it is
 * then confirmed in a fresh process (or by its history, into `sequence/`, or else marked flaky) and
 * minimised. `summary` is filled unless the verdict is FINDING_NONE. */
bool findings_examine(struct finding_store *store, const struct suspect *suspect,
                      enum verdict *verdict, struct finding_summary *summary, harrier_error *err);

/* Queues an input that passed, to see whether its process leaks or fails as it ends. One that
 * may keep a block must run `twice`, since a block that a global points at is lost only to the
 * next. */
void findings_check_exit(struct finding_store *store, struct bytes input, bool twice);

enum backlog {
    BACKLOG_NONE,
    BACKLOG_MINIMISING, /* or checking exits */
    BACKLOG_CONFIRMING,
    BACKLOG_FULL /* so many failures await a replay that more should not be made */
};

enum backlog findings_backlog(struct finding_store *store);
/* Confirms and minimises for about `seconds`, from the very run at which the last call left off. */
bool findings_work(struct finding_store *store, double seconds, harrier_error *err);
/* Confirms all that is queued, in the caller's thread. */
bool findings_catch_up(struct finding_store *store, harrier_error *err);
/* Does the work that is left: minimising until the deadline, and confirming a little past it. */
bool findings_finish(struct finding_store *store, unsigned jobs, harrier_error *err);

/* A finding that the store cannot replay, as its finder describes it. Texts may be NULL. */
struct described_finding {
    struct bytes input;
    /* Either a run, from which the kind, the stack and the id follow as usual... */
    const struct outcome *outcome;
    const struct evidence *evidence; /* in place of an outcome, for a run that was traced */
    /* ...or a kind, such as "disagreement", and what makes two of that kind the same bug. */
    const char *kind, *group;
    const char *message, *severity, *severity_reason; /* the severity is "medium" unless given */
    const char *details;                              /* any number of lines */
    const char *origin;
    const char *command; /* reproduces it; "@@" stands for the finding's folder */
    /* If set, a new finding is minimised with it... */
    struct shrink_test still_fails;
    /* ...or the finder has done that, if this has data. */
    struct bytes minimised;
    uint64_t attempts, reproduced; /* the finder's own replays, if any */
};

bool findings_add(struct finding_store *store, const struct described_finding *described,
                  enum verdict *verdict, struct finding_summary *summary, harrier_error *err);

/* Of the target when the store was opened; zeroed without one. */
struct fingerprint findings_fingerprint(const struct finding_store *store);
/* How many failures are neither findings nor dismissed, for lack of a replay. */
size_t findings_undecided(struct finding_store *store);
/* How many runs reached a limit that their replay did not. */
size_t findings_dismissed(const struct finding_store *store);
/* A new array of what --known names and this run lacks: each has an "id", and "fixed" if its inputs
 * were run and passed. */
json_t *findings_known_absent(struct finding_store *store);

size_t findings_count(struct finding_store *store);
/* In the order in which they were found. */
struct finding_summary findings_at(struct finding_store *store, size_t index);
/* A new array of copies of each finding.json, the gravest first. */
json_t *findings_records(struct finding_store *store);
