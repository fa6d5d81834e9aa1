#include "golden/differential.h"

#include "base/text.h"
#include "base/vec.h"
#include "finding/record.h"

/* The other implementation may be an interpreter that is slow to start. */
enum { OTHER_SLOWDOWN = 5 };

static const char OUTPUTS_PART[] = "the outputs part where";

struct differential {
    const struct target *target;
    const char *command;
    string_vec argv;
    struct implementation *reference, *other;
    enum comparison comparison;
    bool reference_prints;
    /* Of the last input. */
    struct reply expected, actual;
    struct difference difference;
    struct arena arena;
    char *sought; /* the group that is being minimised */
    bool ok;
    harrier_error error;
};

/* A command that needs no shell is run without, and so can have a fork server. */
static void split_command(const char *command, string_vec *argv) {
    if (command[strcspn(command, "|&;<>()$`\\\"'*?[#~={\n")]) {
        vec_push(argv, mem_string("/bin/sh"));
        vec_push(argv, mem_string("-c"));
        vec_push(argv, mem_string(command));
    } else {
        for (size_t length; *(command += strspn(command, " \t")); command += length)
            vec_push(argv, mem_copy(command, length = strcspn(command, " \t")));
    }
    vec_push(argv, NULL);
}

static bool open_both(struct differential *differential, struct deadline deadline,
                      harrier_error *err) {
    const struct target *target = differential->target;
    struct exec_options options = {.deadline = deadline};
    split_command(differential->command, &differential->argv);
    if (!differential->argv.items[0]) return fail(err, "--against needs a command");
    struct target other = {.argv = differential->argv.items,
                           .timeout = target->timeout * OTHER_SLOWDOWN,
                           .memory_mb = target->memory_mb};
    if (!(differential->reference = implementation_open(target, false, options, err))) return false;
    if (!(differential->other = implementation_open(&other, false, options, err))) return false;
    struct reply *reply = &differential->actual;
    if (!implementation_ask(differential->other, bytes_of(""), NULL, reply, err)) return false;
    return !reply->failure || !status_is_shells(reply->status) ||
           fail(err, "cannot run `%s`: %s", differential->command,
                reply->complaint.size ? (const char *)reply->complaint.data
                                      : "there is no such command");
}

struct differential *differential_open(const struct target *target, const char *command,
                                       enum comparison comparison, struct deadline deadline,
                                       harrier_error *err) {
    struct differential *differential = mem_new(1, sizeof *differential);
    *differential = (struct differential){
        .target = target, .command = command, .comparison = comparison, .ok = true};
    if (open_both(differential, deadline, err)) return differential;
    differential_close(differential);
    return NULL;
}

void differential_close(struct differential *differential) {
    if (!differential) return;
    implementation_close(differential->reference);
    implementation_close(differential->other);
    strings_free(&differential->argv);
    arena_free(&differential->arena);
    free(differential);
}

/* False if there is no answer: running failed, or time is up. */
static bool compare_on(struct differential *differential, struct bytes input) {
    struct reply *expected = &differential->expected, *actual = &differential->actual;
    differential->difference.kind = DIFFERENCE_NONE;
    differential->ok =
        differential->ok &&
        implementation_ask(differential->reference, input, NULL, expected, &differential->error) &&
        implementation_ask(differential->other, input, NULL, actual, &differential->error);
    if (!differential->ok || expected->skipped || actual->skipped) return false;
    if (expected->failure) return true; /* That is a finding of its own. */
    differential->reference_prints |= expected->accepted && expected->output.size;
    bool by_output = differential->reference_prints && expected->accepted;
    arena_reset(&differential->arena);
    differential->difference =
        difference_between(expected, actual, by_output ? differential->comparison : COMPARE_VERDICT,
                           &differential->arena);
    return true;
}

/* An id must not depend on what else was found, so of the ways in which `golden check` groups, this
 * is the coarsest. */
static const char *group_of(struct differential *differential) {
    const struct difference *difference = &differential->difference;
    if (difference->kind != DIFFERENCE_OUTPUT) return difference->title;
    return arena_format(&differential->arena, "%s %s is expected", OUTPUTS_PART,
                        difference->expected_byte);
}

/* With nothing sought, any disagreement will do. */
static enum shrink_answer still_disagree(void *context, struct bytes input) {
    struct differential *differential = context;
    if (!compare_on(differential, input)) return SHRINK_STOP;
    if (differential->difference.kind == DIFFERENCE_NONE) return SHRINK_DROP;
    return !differential->sought || strcmp(differential->sought, group_of(differential)) == 0
               ? SHRINK_KEEP
               : SHRINK_DROP;
}

struct shrink_test differential_recheck(struct differential *differential, const char *out) {
    /* A stored difference of output shows that the reference prints, though perhaps not for that
     * input. A record that cannot be read is the store's to report. */
    record_vec records = {0};
    harrier_error ignored;
    records_read(out, &records, &ignored);
    vec_each (record, &records)
        differential->reference_prints |=
            record_reproduces(*record) &&
            string_starts_with(record_text(*record, "message"), OUTPUTS_PART);
    records_free(&records);
    return (struct shrink_test){still_disagree, differential};
}

/* In a finding's command, "@@" is its folder. */
static char *reproducing_command(const char *command) {
    struct buf line = {0};
    if (!text_add_replacing(&line, command, "@@", "@@/input.min"))
        buf_add_text(&line, " < @@/input.min");
    return buf_text(&line);
}

static bool add_finding(struct differential *differential, struct bytes input,
                        struct finding_store *store, enum verdict *verdict,
                        struct finding_summary *summary, harrier_error *err) {
    struct buf details = {0};
    buf_add_text(
        &details,
        "On the first input found, the target (-) and the other implementation (+) gave:\n");
    difference_add_diff(&differential->expected, &differential->actual, &details);
    char *command = reproducing_command(differential->command);
    struct described_finding described = {.input = input,
                                          .kind = "disagreement",
                                          .group = differential->sought,
                                          .message = differential->sought,
                                          .details = buf_text(&details),
                                          .severity_reason =
                                              "Two implementations treat one input differently.",
                                          .command = command,
                                          .still_fails = {still_disagree, differential},
                                          .attempts = 2,
                                          .reproduced = 2};
    bool ok = findings_add(store, &described, verdict, summary, err);
    free(command);
    buf_free(&details);
    return ok;
}

bool differential_examine(struct differential *differential, struct bytes input,
                          struct finding_store *store, enum verdict *verdict,
                          struct finding_summary *summary, harrier_error *err) {
    bool ok = true;
    *verdict = FINDING_NONE;
    if (still_disagree(differential, input) == SHRINK_KEEP) {
        differential->sought = mem_string(group_of(differential));
        /* Once more, in case the machine was only busy. */
        if (still_disagree(differential, input) == SHRINK_KEEP)
            ok = add_finding(differential, input, store, verdict, summary, err);
        free(differential->sought);
        differential->sought = NULL;
    }
    if (!differential->ok) *err = differential->error;
    return ok && differential->ok;
}
