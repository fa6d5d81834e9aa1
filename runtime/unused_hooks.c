/* Hooks that objects built with -fsanitize=fuzzer-no-link call, and that the fast build has no use
 * for. They are weak, so that the tracer's and the sanitizers' win. */
#include "runtime/runtime.h"

#define IGNORED(name)                                                                              \
    OPTIONAL void __sanitizer_cov_##name(void);                                                    \
    void __sanitizer_cov_##name(void) {}

IGNORED(pcs_init)
IGNORED(trace_pc_indir)
IGNORED(trace_switch)
IGNORED(trace_cmp1)
IGNORED(trace_cmp2)
IGNORED(trace_cmp4)
IGNORED(trace_cmp8)
IGNORED(trace_cmpf)
IGNORED(trace_cmpd)
IGNORED(trace_const_cmp1)
IGNORED(trace_const_cmp2)
IGNORED(trace_const_cmp4)
IGNORED(trace_const_cmp8)
IGNORED(trace_div4)
IGNORED(trace_div8)
IGNORED(trace_gep)

OPTIONAL _Thread_local uintptr_t __sancov_lowest_stack;
