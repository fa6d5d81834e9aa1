/* Memory that does not depend on the target's malloc. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Never NULL. Under a sanitizer it is an ordinary block, with its bounds checked. */
void *harrier_allocate(size_t size);
void harrier_release(void *memory);
/* Whether it is a sanitizer's. */
bool harrier_heap_is_checked(void);
