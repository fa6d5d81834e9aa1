#include "golden/rival.h"

#include "base/text.h"
#include "base/vec.h"
#include "finding/record.h"

/* The rival may be an interpreter that is slow to start. */
enum { RIVAL_SLOWDOWN = 5 };

static const char OUTPUTS_PART[] = "the outputs part where";

struct rivalry {
    const struct target *target;
    const char *command;
    string_vec argv;
    struct implementation *reference, *rival;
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

static bool open_both(struct rivalry *rivalry, struct deadline deadline, harrier_error *err) {
    const struct target *target = rivalry->target;
    struct exec_options options = {.deadline = deadline};
    split_command(rivalry->command, &rivalry->argv);
    if (!rivalry->argv.items[0]) return fail(err, "--against needs a command");
    struct target rival = {.argv = rivalry->argv.items,
                           .timeout = target->timeout * RIVAL_SLOWDOWN,
                           .memory_mb = target->memory_mb};
    if (!(rivalry->reference = implementation_open(target, false, options, err))) return false;
    if (!(rivalry->rival = implementation_open(&rival, false, options, err))) return false;
    struct reply *reply = &rivalry->actual;
    if (!implementation_ask(rivalry->rival, bytes_of(""), NULL, reply, err)) return false;
    return !reply->failure || !status_is_shells(reply->status) ||
           fail(err, "cannot run `%s`: %s", rivalry->command,
                reply->complaint.size ? (const char *)reply->complaint.data
                                      : "there is no such command");
}

struct rivalry *rivalry_open(const struct target *target, const char *command,
                             enum comparison comparison, struct deadline deadline,
                             harrier_error *err) {
    struct rivalry *rivalry = mem_new(1, sizeof *rivalry);
    *rivalry = (struct rivalry){
        .target = target, .command = command, .comparison = comparison, .ok = true};
    if (open_both(rivalry, deadline, err)) return rivalry;
    rivalry_close(rivalry);
    return NULL;
}

void rivalry_close(struct rivalry *rivalry) {
    if (!rivalry) return;
    implementation_close(rivalry->reference);
    implementation_close(rivalry->rival);
    strings_free(&rivalry->argv);
    arena_free(&rivalry->arena);
    free(rivalry);
}

/* False if there is no answer: running failed, or time is up. */
static bool compare_on(struct rivalry *rivalry, struct bytes input) {
    struct reply *expected = &rivalry->expected, *actual = &rivalry->actual;
    rivalry->difference.kind = DIFFERENCE_NONE;
    rivalry->ok = rivalry->ok &&
                  implementation_ask(rivalry->reference, input, NULL, expected, &rivalry->error) &&
                  implementation_ask(rivalry->rival, input, NULL, actual, &rivalry->error);
    if (!rivalry->ok || expected->skipped || actual->skipped) return false;
    if (expected->failure) return true; /* That is a finding of its own. */
    rivalry->reference_prints |= expected->accepted && expected->output.size;
    bool by_output = rivalry->reference_prints && expected->accepted;
    arena_reset(&rivalry->arena);
    rivalry->difference = difference_between(
        expected, actual, by_output ? rivalry->comparison : COMPARE_VERDICT, &rivalry->arena);
    return true;
}

/* An id must not depend on what else was found, so of the ways in which `golden check` groups, this
 * is the coarsest. */
static const char *group_of(struct rivalry *rivalry) {
    const struct difference *difference = &rivalry->difference;
    if (difference->kind != DIFFERENCE_OUTPUT) return difference->title;
    return arena_format(&rivalry->arena, "%s %s is expected", OUTPUTS_PART,
                        difference->expected_byte);
}

/* With nothing sought, any disagreement will do. */
static enum shrink_answer still_disagree(void *context, struct bytes input) {
    struct rivalry *rivalry = context;
    if (!compare_on(rivalry, input)) return SHRINK_STOP;
    if (rivalry->difference.kind == DIFFERENCE_NONE) return SHRINK_DROP;
    return !rivalry->sought || strcmp(rivalry->sought, group_of(rivalry)) == 0 ? SHRINK_KEEP
                                                                               : SHRINK_DROP;
}

struct shrink_test rivalry_recheck(struct rivalry *rivalry, const char *out) {
    /* A stored difference of output shows that the reference prints, though perhaps not for that
     * input. A record that cannot be read is the store's to report. */
    record_vec records = {0};
    harrier_error ignored;
    records_read(out, &records, &ignored);
    vec_each (record, &records)
        rivalry->reference_prints |=
            record_reproduces(*record) &&
            bytes_starts_with(bytes_of(record_text(*record, "message")), bytes_of(OUTPUTS_PART));
    records_free(&records);
    return (struct shrink_test){still_disagree, rivalry};
}

/* In a finding's command, "@@" is its folder. */
static char *reproducing_command(const char *command) {
    struct buf line = {0};
    if (!text_add_replacing(&line, command, "@@", "@@/input.min"))
        buf_add_text(&line, " < @@/input.min");
    return buf_text(&line);
}

static bool add_finding(struct rivalry *rivalry, struct bytes input, struct finding_store *store,
                        enum verdict *verdict, struct finding_summary *summary,
                        harrier_error *err) {
    struct buf details = {0};
    buf_add_text(
        &details,
        "On the first input found, the target (-) and the other implementation (+) gave:\n");
    difference_add_diff(&rivalry->expected, &rivalry->actual, &details);
    char *command = reproducing_command(rivalry->command);
    struct described_finding described = {.input = input,
                                          .kind = "disagreement",
                                          .group = rivalry->sought,
                                          .message = rivalry->sought,
                                          .details = buf_text(&details),
                                          .severity_reason =
                                              "Two implementations treat one input differently.",
                                          .command = command,
                                          .still_fails = {still_disagree, rivalry},
                                          .attempts = 2,
                                          .reproduced = 2};
    bool ok = findings_add(store, &described, verdict, summary, err);
    free(command);
    buf_free(&details);
    return ok;
}

bool rivalry_examine(struct rivalry *rivalry, struct bytes input, struct finding_store *store,
                     enum verdict *verdict, struct finding_summary *summary, harrier_error *err) {
    bool ok = true;
    *verdict = FINDING_NONE;
    if (still_disagree(rivalry, input) == SHRINK_KEEP) {
        rivalry->sought = mem_string(group_of(rivalry));
        /* Once more, in case the machine was only busy. */
        if (still_disagree(rivalry, input) == SHRINK_KEEP)
            ok = add_finding(rivalry, input, store, verdict, summary, err);
        free(rivalry->sought);
        rivalry->sought = NULL;
    }
    if (!rivalry->ok) *err = rivalry->error;
    return ok && rivalry->ok;
}
