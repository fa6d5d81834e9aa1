/* For harnesses. The symbols are weak, so that the same harness builds for other engines:
 *
 *     if (!parse(data, size) && harrier_reject) harrier_reject();
 */
#ifndef HARRIER_TARGET_H
#define HARRIER_TARGET_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Says that the current input is not in the language. It returns; the input still counts for
 * coverage. */
void harrier_reject(void) __attribute__((weak));

/* A target may define this, to repair checksums and lengths. It gets each mutant before it is run,
 * edits it in place, and returns its new size, which is at most `max_size`. */
__attribute__((weak, visibility("default"))) size_t harrier_fixup(uint8_t *data, size_t size,
                                                                  size_t max_size);

#ifdef __cplusplus
}
#endif

#endif
