/* Leaves the engine the raw stack of a crash, by which it knows a bug again without running it. */
#include <ucontext.h>
#include <unwind.h>

#include "runtime/runtime.h"

static _Unwind_Reason_Code record_frame(struct _Unwind_Context *frame, void *from_signal) {
    struct results *results = harrier_results;
    int interrupted = 0;
    uintptr_t address = _Unwind_GetIPInfo(frame, &interrupted);
    /* The frames before the interrupted one are this handler's. */
    if (from_signal && !results->frame_count && !interrupted) return _URC_NO_REASON;
    if (results->frame_count >= FRAME_LIMIT) return _URC_END_OF_STACK;
    results->frames[results->frame_count++] = address;
    return _URC_NO_REASON;
}

void harrier_record_stack(void) { _Unwind_Backtrace(record_frame, NULL); }

static uint64_t stack_pointer(const ucontext_t *context) {
#if defined(__x86_64__)
    return (uint64_t)context->uc_mcontext.gregs[REG_RSP];
#elif defined(__aarch64__)
    return context->uc_mcontext.sp;
#else
    return (void)context, 0;
#endif
}

static void on_fault(int signal_number, siginfo_t *cause, void *context) {
    /* Set first: on a smashed stack the unwinder itself may die, of another signal. */
    harrier_results->crash_signal = (uint32_t)signal_number;
    harrier_results->frame_count = 0;
    harrier_results->fault_address = cause->si_code > 0 ? (uintptr_t)cause->si_addr : 0;
    harrier_results->stack_pointer = stack_pointer(context);
    _Unwind_Backtrace(record_frame, context);
    signal(signal_number, SIG_DFL);
    raise(signal_number);
}

void harrier_record_crashes(void) {
    /* Its own stack, so that the handler runs when the program's has overflowed. */
    static char stack[1 << 16];
    static const stack_t ours = {.ss_sp = stack, .ss_size = sizeof stack};
    static const struct sigaction action = {.sa_sigaction = on_fault,
                                            .sa_flags = SA_ONSTACK | SA_SIGINFO};
    static stack_t programs_stack;
    static struct sigaction programs_action;
    if (sigaltstack(NULL, &programs_stack) == 0 && programs_stack.ss_flags & SS_DISABLE)
        sigaltstack(&ours, NULL);
    for (int number = 1; number < SIGRTMIN; number++)
        if (signal_is_fault(number) && sigaction(number, NULL, &programs_action) == 0 &&
            programs_action.sa_handler == SIG_DFL)
            sigaction(number, &action, NULL);
}
