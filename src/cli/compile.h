/* What `harrier cc` and `harrier c++` share. */
#pragma once

#include "cc/cc.h"
#include "cli/command.h"
#include "cli/output.h"

static inline int cli_compile(struct cli_call *call, enum cc_language language) {
    int status = 0;
    if (cc_run(language, call->operands.items, cli_deadline(0), &status, &call->error))
        return status;
    return cli_failed(&call->error);
}
