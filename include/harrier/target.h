/* For harnesses. The symbols are weak, so that the same harness builds for other engines:
 *
 *     if (!parse(data, size) && harrier_reject) harrier_reject();
 */
#ifndef HARRIER_TARGET_H
#define HARRIER_TARGET_H

#ifdef __cplusplus
extern "C" {
#endif

/* Says that the current input is not in the language. It returns; the input still counts for
 * coverage. */
void harrier_reject(void) __attribute__((weak));

#ifdef __cplusplus
}
#endif

#endif
