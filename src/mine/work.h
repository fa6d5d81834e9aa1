/* The folder in which each stage of mining leaves its result, for people and for the next run. All
 * of these do nothing if the request has no such folder. */
#pragma once

#include "mine/mine.h"

/* The last stage that an earlier run finished for this subject, or 0. */
bool work_open(const struct mine_request *request, enum mine_stage *done, harrier_error *err);
/* Whether that run got as far as finding inputs. It says nothing, even of errors. */
bool work_has_inputs(const struct mine_request *request);
bool work_mark_done(const struct mine_request *request, enum mine_stage done, harrier_error *err);

bool work_read_inputs(const struct mine_request *request, struct interner *inputs,
                      struct interner *keywords, harrier_error *err);
bool work_write_inputs(const struct mine_request *request, const struct interner *inputs,
                       harrier_error *err);
bool work_write_tokens(const struct mine_request *request, const struct interner *tokens,
                       const struct interner *unused, harrier_error *err);
bool work_write_traces(const struct mine_request *request, struct subject *subject,
                       const struct interner *inputs, harrier_error *err);
bool work_write_trees(const struct mine_request *request, const harrier_grammar *grammar,
                      const bytes_vec *inputs, harrier_error *err);

/* NULL on failure. */
harrier_grammar *work_read_grammar(const struct mine_request *request, enum mine_stage stage,
                                   harrier_error *err);
bool work_write_grammar(const struct mine_request *request, enum mine_stage stage,
                        const harrier_grammar *grammar, harrier_error *err);
