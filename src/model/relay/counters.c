#include "model/relay/counters.h"

#include <stdio.h>
#include <sys/uio.h>
#include <unistd.h>

#include "runtime/protocol.h"

/* Counters are looked at in blocks, most of which are all zero. */
enum { BLOCK = 256, MOST_COUNTERS = 64 << 20 };

/* Out of the way of the descriptors that servers expect to be given. */
enum { ANNOUNCING_FD = 197 };

struct process_plan counters_plan(struct launch *launch, int fd) {
    char text[16];
    snprintf(text, sizeof text, "%d", ANNOUNCING_FD);
    launch_set_variable(launch, COUNTERS_VARIABLE, text);
    struct process_plan plan = launch_plan(launch);
    plan.passed[0].from = fd;
    plan.passed[0].to = ANNOUNCING_FD;
    return plan;
}

void counters_attach(struct counters *counters, int fd) {
    counters->regions.count = 0;
    size_t total = 0;
    struct counter_region region;
    for (off_t at = 0; pread(fd, &region, sizeof region, at) == sizeof region;
         at += (off_t)sizeof region) {
        if (region.size > MOST_COUNTERS - total) break;
        vec_push(&counters->regions, region);
        total += region.size;
    }
    while (counters->seen.size < total) buf_add_byte(&counters->seen, 0);
}

static uint8_t bucket_bit(uint8_t count) { return (uint8_t)(1U << bucket_of(count)); }

static bool note_block(struct counters *counters, const uint8_t *counts, uint8_t *seen,
                       size_t size) {
    bool new = false;
    for (size_t i = 0; i < size; i++) {
        if (!counts[i] || seen[i] & bucket_bit(counts[i])) continue;
        counters->covered += !seen[i];
        seen[i] |= bucket_bit(counts[i]);
        new = true;
    }
    return new;
}

static bool collect_region(struct counters *counters, struct counter_region region, uint8_t *seen) {
    static const uint8_t zeros[BLOCK];
    uint8_t *counts = buf_reserve(&counters->counts, region.size);
    if (process_vm_readv((pid_t)region.pid, &(struct iovec){counts, region.size}, 1,
                         &(struct iovec){(void *)region.address, region.size}, 1,
                         0) != (ssize_t)region.size)
        return false;
    bool new = false;
    for (size_t at = 0; at < region.size; at += BLOCK) {
        size_t size = min_size(BLOCK, region.size - at);
        if (memcmp(counts + at, zeros, size) == 0) continue;
        new |= note_block(counters, counts + at, seen + at, size);
        process_vm_writev((pid_t)region.pid, &(struct iovec){(void *)zeros, size}, 1,
                          &(struct iovec){(void *)(region.address + at), size}, 1, 0);
    }
    return new;
}

bool counters_collect(struct counters *counters) {
    bool new = false;
    size_t first = 0;
    vec_each (region, &counters->regions) {
        if (region->size) new |= collect_region(counters, *region, counters->seen.data + first);
        first += region->size;
    }
    return new;
}

void counters_free(struct counters *counters) {
    vec_free(&counters->regions);
    buf_free(&counters->seen);
    buf_free(&counters->counts);
}
