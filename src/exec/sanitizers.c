#include "exec/sanitizers.h"

/* A later option wins, so the user may change `usual` but not `needed`. */
static void merge(struct launch *launch, const char *variable, const char *usual,
                  const char *needed) {
    const char *users = launch_variable(launch, variable);
    char *merged = mem_format("%s:%s:%s", usual, users ? users : "", needed);
    launch_set_variable(launch, variable, merged);
    free(merged);
}

void sanitizers_configure(struct launch *launch, bool leaks, bool symbolize) {
    const struct program_traits *traits = launch_traits(launch);
    /* Nobody links LSan alone except to hear of leaks. */
    leaks |= traits->leak_checker && !traits->asan;
    /* A small quarantine keeps freed memory from counting against the memory limit. */
    char *asan = mem_format("detect_leaks=%d:allocator_may_return_null=1:quarantine_size_mb=16:"
                            "verify_asan_link_order=0",
                            leaks);
    char *needed = mem_format("abort_on_error=1:handle_abort=1:handle_sigill=1:print_summary=1:"
                              "log_path=stderr:color=never:symbolize=%d",
                              symbolize);
    char *halting = mem_format("halt_on_error=1:%s", needed);
    char *undefined = mem_format("print_stacktrace=1:report_error_type=1:%s", halting);
    merge(launch, "ASAN_OPTIONS", asan, halting);
    merge(launch, "LSAN_OPTIONS", "", needed);
    merge(launch, "MSAN_OPTIONS", "allocator_may_return_null=1", halting);
    merge(launch, "TSAN_OPTIONS", "allocator_may_return_null=1:atexit_sleep_ms=0", halting);
    merge(launch, "UBSAN_OPTIONS", "", undefined);
    free(undefined);
    free(halting);
    free(needed);
    free(asan);
}

static enum sanitizer_report classify(struct bytes summary) {
    static const char *const exhausted[] = {"Sanitizer: out-of-memory",
                                            "Sanitizer: rss-limit-exceeded",
                                            "Sanitizer: allocation-size-too-big"};
    for (size_t i = 0; i < COUNT_OF(exhausted); i++)
        if (bytes_find(summary, bytes_of(exhausted[i]))) return REPORT_OUT_OF_MEMORY;
    return bytes_find(summary, bytes_of("Sanitizer: ")) ? REPORT_ERROR : REPORT_NONE;
}

enum sanitizer_report sanitizers_find_report(struct bytes errors) {
    enum { LONGEST_HEAD = 64 }; /* of a summary, up to the end of the bug's kind */
    for (const uint8_t *found; (found = bytes_find(errors, bytes_of("SUMMARY: ")));) {
        errors = bytes_slice(errors, (size_t)(found - errors.data) + 1, errors.size);
        enum sanitizer_report report =
            classify(bytes_slice(errors, 0, min_size(errors.size, LONGEST_HEAD)));
        if (report != REPORT_NONE) return report;
    }
    return REPORT_NONE;
}
