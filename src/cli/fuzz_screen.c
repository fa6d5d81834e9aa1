#include "cli/fuzz_screen.h"

#include <inttypes.h>

#include "base/text.h"
#include "cli/finding_output.h"
#include "cli/output.h"
#include "cli/target_options.h"

enum { BAR_CELLS = 24, SHOWN_FINDINGS = 8, SHOWN_INPUT_BYTES = 40 };

static const double WINDOW_SECONDS = 2;

struct pace {
    uint64_t runs_per_second;
    double accepted_percent;
};

static struct pace recent_pace(struct fuzz_screen *screen, const struct fuzz_status *status) {
    if (status->seconds - screen->newer.seconds >= WINDOW_SECONDS) {
        screen->older = screen->newer;
        screen->newer = (struct fuzz_moment){status->seconds, status->runs, status->accepted};
    }
    const struct fuzz_moment *then = &screen->older;
    double runs = status->runs > then->runs ? (double)(status->runs - then->runs) : 0;
    double accepted = (double)(status->accepted - then->accepted);
    return (struct pace){(uint64_t)(runs / (status->seconds - then->seconds)),
                         accepted < runs ? 100 * accepted / runs
                         : runs > 0      ? 100
                                         : 0};
}

void fuzz_add_coverage(struct buf *out, const struct fuzz_status *status) {
    if (status->blind) {
        buf_add_text(out, "no coverage");
        return;
    }
    buf_add_text(out, figure_count(status->corpus.edges).text);
    if (status->edges) buf_printf(out, " of %s", figure_count(status->edges).text);
    buf_add_text(out, " edges");
}

static const char *style(enum style which) { return cli_style(stderr, which); }

static void add_label(struct buf *out, const char *label) {
    buf_printf(out, "  %s%-9s%s ", style(STYLE_DIM), label, style(STYLE_PLAIN));
}

static void add_bar(struct buf *out, size_t part, size_t whole) {
    size_t filled = min_size(BAR_CELLS, part * BAR_CELLS / whole);
    buf_printf(out, "[%s", style(STYLE_GREEN));
    for (size_t cell = 0; cell < BAR_CELLS; cell++) buf_add_byte(out, cell < filled ? '#' : ' ');
    buf_printf(out, "%s] ", style(STYLE_PLAIN));
}

static void add_sources(struct buf *out, const struct fuzz_status *status) {
    static const char *const names[FAMILY_COUNT] = {
        [FAMILY_BYTES] = "bytes",          [FAMILY_TOKENS] = "tokens", [FAMILY_TREES] = "trees",
        [FAMILY_COMPARES] = "comparisons", [FAMILY_NESTS] = "nests",   [FAMILY_OTHER] = "other"};
    const char *separator = "";
    for (size_t family = 0; family < FAMILY_COUNT; family++) {
        if (!status->kept_by[family]) continue;
        buf_printf(out, "%s%s %s", separator, names[family],
                   figure_count(status->kept_by[family]).text);
        separator = ", ";
    }
}

static void add_grammar(struct buf *out, const struct fuzz_status *status) {
    add_label(out, "grammar");
    if (status->grammar_rules) {
        buf_printf(out, "%s, %zu rules", status->learned ? "learned" : "given",
                   status->grammar_rules);
    } else {
        buf_add_text(out, "none");
    }
    buf_add_text(out, status->learning ? ", learning now\n" : "\n");
}

static void add_finding(struct buf *out, const struct finding_summary *finding) {
    cli_add_finding_line(out, finding);
    buf_add_text(out, "  ");
    text_add_quoted(out, finding->minimised, SHOWN_INPUT_BYTES);
}

static void add_findings(struct buf *out, struct finding_store *store) {
    size_t count = findings_count(store);
    add_label(out, "findings");
    buf_printf(out, "%s%zu%s\n", style(count ? STYLE_RED : STYLE_PLAIN), count, style(STYLE_PLAIN));
    for (size_t i = count - min_size(count, SHOWN_FINDINGS); i < count; i++) {
        struct finding_summary finding = findings_at(store, i);
        buf_printf(out, "    %s%s%s  ", style(STYLE_DIM), finding.id, style(STYLE_PLAIN));
        add_finding(out, &finding);
        buf_add_byte(out, '\n');
    }
}

static void add_screen(struct buf *out, const struct fuzz_screen *screen,
                       const struct fuzz_status *status, struct pace pace) {
    buf_printf(out, "%sharrier fuzz%s  ", style(STYLE_BOLD), style(STYLE_PLAIN));
    text_add_line(out, bytes_of(screen->target->argv[0]));
    buf_printf(out, "  %s  %sseed %" PRIu64 ", Ctrl-C to stop%s\n",
               figure_duration(status->seconds).text, style(STYLE_DIM), screen->seed,
               style(STYLE_PLAIN));
    add_label(out, "coverage");
    if (status->edges && !status->blind) add_bar(out, status->corpus.edges, status->edges);
    fuzz_add_coverage(out, status);
    buf_add_byte(out, '\n');
    add_label(out, "runs");
    buf_printf(out, "%s, %s a second, %.0f%% accepted\n", figure_count(status->runs).text,
               figure_count(pace.runs_per_second).text, pace.accepted_percent);
    add_label(out, "corpus");
    buf_printf(out, "%s inputs, %s bytes, the last %s ago\n",
               figure_count(status->corpus.stored).text, figure_count(status->corpus.bytes).text,
               figure_duration(status->seconds_since_kept).text);
    add_grammar(out, status);
    add_label(out, "found by");
    add_sources(out, status);
    buf_add_byte(out, '\n');
    add_findings(out, status->findings);
}

static void add_line(struct buf *out, const struct fuzz_status *status, struct pace pace) {
    buf_printf(out, "%s: ", figure_duration(status->seconds).text);
    fuzz_add_coverage(out, status);
    buf_printf(out, ", %s runs, %s a second, %.0f%% accepted, corpus %s, findings %zu%s\n",
               figure_count(status->runs).text, figure_count(pace.runs_per_second).text,
               pace.accepted_percent, figure_count(status->corpus.stored).text,
               findings_count(status->findings), status->learning ? ", learning now" : "");
}

static void hint_if_input_is_ignored(struct fuzz_screen *screen, const struct fuzz_status *status) {
    /* By then, a program that reads its input has taken a second path. */
    enum { ENOUGH_RUNS = 200 };
    bool one_path = status->blind || status->corpus.stored <= 1;
    if (screen->hinted || status->runs < ENOUGH_RUNS || status->accepted || !one_path) return;
    screen->hinted = true;
    cli_hint_at_input_path(screen->target);
}

void fuzz_screen_show(void *context, const struct fuzz_status *status) {
    struct fuzz_screen *screen = context;
    hint_if_input_is_ignored(screen, status);
    if (!progress_due()) return;
    struct pace pace = recent_pace(screen, status);
    struct buf out = {0};
    if (progress_is_live())
        add_screen(&out, screen, status, pace);
    else
        add_line(&out, status, pace);
    progress_show(buf_text(&out));
    buf_free(&out);
}

void fuzz_screen_announce(void *context, const struct finding_summary *finding) {
    (void)context;
    if (progress_is_live()) return;
    struct buf line = {0};
    add_finding(&line, finding);
    cli_say("found %s  %s", finding->id, buf_text(&line));
    buf_free(&line);
}
