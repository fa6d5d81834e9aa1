/* A harness under the engine: it runs batches. */
#include <stdio.h>
#include <stdlib.h>

#include "runtime/driver/driver.h"
#include "runtime/driver/short_input.h"

const char harrier_harness_mark[] = MARK_PREFIX HARNESS_MARK;

static void harrier_run_batch(const struct orders *orders, struct results *results) {
    bool room = true, sanitized = harrier_heap_is_checked();
    for (uint32_t slot = 0; room && slot < orders->count; slot++) {
        struct input_span input = orders->inputs[slot];
        const uint8_t *data = orders->data + input.start;
        bool is_short = input.size <= SHORT_INPUT && !sanitized && !orders->trace_mode;
        uint8_t *copy =
            is_short ? short_input_copy(data, input.size) : harrier_copy_input(data, input.size);
        harrier_begin_run(slot, copy);
        if (harrier_call_harness(copy, input.size) == -1)
            harrier_run_flags |= RESULT_REJECTED | RESULT_DISCARDED;
        if (is_short ? short_input_changed(data, input.size)
                     : !orders->trace_mode && harrier_input_changed(copy, data, input.size))
            harrier_crash_at_write(data, input.size);
        room = harrier_end_run();
        if (!is_short) harrier_release(copy);
        results->done = slot + 1;
    }
    fflush(stdout);
    results->inline_edges = harrier_inline_edges();
}

static void warm_up(const struct orders *orders) {
    for (uint32_t i = 0; i < orders->warm_up_count; i++) {
        uint8_t *copy = harrier_copy_input(orders->warm_up[i], orders->warm_up_sizes[i]);
        harrier_call_harness(copy, orders->warm_up_sizes[i]);
        harrier_release(copy);
    }
}

void harrier_serve_harness(void) {
    (void)*(const volatile char *)harrier_harness_mark; /* so that it survives --gc-sections */
    const struct orders *orders = harrier_orders;
    harrier_initialize_harness();
    warm_up(orders);
    harrier_prepare_runs();
    harrier_serve(HAS_HARNESS);
    for (;; harrier_next_run()) {
        /* Earlier orders may have left counts, if they asked for no coverage. */
        if (orders->coverage != WANT_NO_COVERAGE) harrier_clear_coverage();
        harrier_run_batch(orders, harrier_results);
        if (orders->one_run) break;
    }
}
