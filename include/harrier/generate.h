/* Random text in a grammar's language. */
#ifndef HARRIER_GENERATE_H
#define HARRIER_GENERATE_H

#include <stdbool.h>
#include <stdint.h>

#include <harrier/grammar.h>

#ifdef __cplusplus
extern "C" {
#endif

/* For one thread at a time. */
typedef struct harrier_generator harrier_generator;

/* Borrows the grammar, which must outlive the generator. */
HARRIER_API harrier_generator *harrier_generator_new(const harrier_grammar *grammar);
/* NULL is allowed. */
HARRIER_API void harrier_generator_free(harrier_generator *generator);

/* Writes a sentence of at most `capacity` bytes to `text`, with no NUL after it, and sets `size`.
 * It is input number `index`, from 0, of `harrier gen --seed SEED --max-len CAPACITY`. Fails if no
 * sentence fits. */
HARRIER_API bool harrier_generate(harrier_generator *generator, uint64_t seed, uint64_t index,
                                  void *text, size_t capacity, size_t *size, harrier_error *err);

#ifdef __cplusplus
}
#endif

#endif
