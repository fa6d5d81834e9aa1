/* Runs a model on many traces at once: each term is decoded once and computed for every trace. */
#pragma once

#include "model/trace.h"

/* More would no longer keep a middling model's values in the first two caches. */
enum { EVALUATOR_LANES = 32 };
/* In bytes, of the fractions and large integers that are computed from one start to the next. */
enum { EVALUATOR_NUMBER_LIMIT = 1 << 30 };

struct evaluator;

/* It computes the terms of `cone`, which comes from model_cone. */
struct evaluator *evaluator_new(const struct model *model, const u32_vec *cone);
void evaluator_free(struct evaluator *evaluator);

enum fit { FIT_MISSES, FIT_MEETS, FIT_MEETS_WITH_ZERO_DIVISOR /* if only in a branch not taken */ };

/* Whether each of up to EVALUATOR_LANES traces meets its goal. */
void evaluator_check(struct evaluator *evaluator, const struct model_trace *const *traces,
                     size_t count, enum fit *fits);

/* To follow one trace: start it, then step and look. Values last until the next start. */
void evaluator_start(struct evaluator *evaluator, const struct model_trace *trace);
/* False if a number grew past NUMBER_BIT_LIMIT, or all of them past EVALUATOR_NUMBER_LIMIT. */
bool evaluator_step(struct evaluator *evaluator);
number evaluator_value(const struct evaluator *evaluator, uint32_t term);

/* Equal for calls of one function with equal arguments. */
uint64_t call_key(uint32_t function, const number *arguments, size_t count);
