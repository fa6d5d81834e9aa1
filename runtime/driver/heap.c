/* The runtime's own memory. A target may wrap or replace malloc, as it does to make allocations
 * fail, so this goes past that: to the sanitizer's allocator, or to the C library's. */
#include <stdlib.h>

#include "runtime/driver/heap.h"
#include "runtime/runtime.h"

OPTIONAL void *__interceptor_malloc(size_t size);
OPTIONAL void __interceptor_free(void *memory);
/* A static program that replaces malloc has no other. */
OPTIONAL void *__libc_malloc(size_t size);
OPTIONAL void __libc_free(void *memory);

void *harrier_allocate(size_t size) {
    void *memory = __interceptor_malloc ? __interceptor_malloc(size)
                   : __libc_malloc      ? __libc_malloc(size)
                                        : malloc(size + !size);
    if (!memory) abort();
    return memory;
}

void harrier_release(void *memory) {
    (__interceptor_malloc ? __interceptor_free : __libc_malloc ? __libc_free : free)(memory);
}

bool harrier_heap_is_checked(void) { return __interceptor_malloc; }
