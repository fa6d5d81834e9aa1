/* Edge counters. clang increments its own inline, in one region for each module. gcc only calls a
 * hook, which counts in a large sparse map and lists the edges that it touched. */
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>
#if defined(__x86_64__)
#include <immintrin.h>
#endif

#include "runtime/runtime.h"

EXPORTED void __sanitizer_cov_8bit_counters_init(uint8_t *start, const uint8_t *end);
EXPORTED void __sanitizer_cov_8bit_counters_fini(const uint8_t *start);
EXPORTED void __sanitizer_cov_trace_pc_guard_init(uint32_t *start, const uint32_t *end);
EXPORTED void __sanitizer_cov_trace_pc_guard(const uint32_t *guard);
OPTIONAL void __sanitizer_cov_trace_pc(void);

enum { MOST_REGIONS = 4096, BLOCK = 32, STRIDE = 4 * BLOCK, MOST_TOUCHED = HASHED_EDGE_LIMIT };
enum { MOST_MODULES = 256 };
enum { MOST_BLOCKS = INLINE_EDGE_LIMIT / BLOCK + MOST_REGIONS + 1 };

static struct region {
    uint8_t *counters;
    uint32_t size, first_edge;
    uint8_t *spare; /* holds the counters of a library while it is closed */
} regions[MOST_REGIONS];
static uint32_t region_count, inline_edges;

/* The blocks of counters in which the run left something, as a bucket bit for each edge. */
static uint32_t *block_edges, block_count;
static uint8_t (*block_bits)[BLOCK];

static uint8_t bit_of_count[UINT8_MAX + 1];

static uint8_t *hashed;
static uint32_t *touched, touched_count, previous_block;

static void *map_zeros(size_t size) {
    long address = syscall(SYS_mmap, NULL, size, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0L);
    if (address == -1) __builtin_trap();
    return (void *)address;
}

/* They are not static arrays, which the leak checker would read from end to end at every exit. */
__attribute__((cold, noinline)) static void map_tables(void) {
    struct {
        uint8_t block_bits[MOST_BLOCKS][BLOCK], hashed[HASHED_EDGE_LIMIT];
        uint32_t block_edges[MOST_BLOCKS], touched[MOST_TOUCHED];
    } * tables;
    tables = map_zeros(sizeof *tables);
    block_bits = tables->block_bits;
    block_edges = tables->block_edges;
    touched = tables->touched;
    for (unsigned count = 1; count <= UINT8_MAX; count++)
        bit_of_count[count] = (uint8_t)(1U << bucket_of((uint8_t)count));
    hashed = tables->hashed;
}

static void move_counters(struct region *region, uint8_t *to) {
    for (uint32_t i = 0; i < region->size; i++) to[i] = region->counters[i];
    region->counters = to;
}

/* Harrier's own hook: see runtime/unload. */
void __sanitizer_cov_8bit_counters_fini(const uint8_t *start) {
    for (struct region *region = regions; region < regions + region_count; region++) {
        if (region->counters != start) continue;
        if (!region->spare) region->spare = map_zeros(region->size + 1);
        move_counters(region, region->spare);
    }
}

/* A library that is opened again, known by its size, keeps the numbers of its edges. */
static bool reopen(uint8_t *start, size_t size) {
    for (struct region *region = regions; region < regions + region_count; region++) {
        if (region->counters != region->spare || region->size != size) continue;
        move_counters(region, start);
        return true;
    }
    return false;
}

void __sanitizer_cov_8bit_counters_init(uint8_t *start, const uint8_t *end) {
    size_t size = (size_t)(end - start), room = INLINE_EDGE_LIMIT - inline_edges;
    for (uint32_t i = 0; i < region_count; i++)
        if (regions[i].counters == start) return;
    if (reopen(start, size)) return;
    if (region_count == MOST_REGIONS) {
        inline_edges = INLINE_EDGE_LIMIT; /* which tells the engine that some are left out */
        return;
    }
    regions[region_count] =
        (struct region){start, (uint32_t)(size < room ? size : room), inline_edges, NULL};
    inline_edges += regions[region_count++].size;
}

uint32_t harrier_inline_edges(void) { return inline_edges; }

static inline void count_hashed(uint32_t edge) {
    if (!hashed) map_tables();
    edge %= HASHED_EDGE_LIMIT;
    uint8_t count = hashed[edge];
    hashed[edge] = (uint8_t)(count + (count != UINT8_MAX));
    if (!count) touched[touched_count++ % MOST_TOUCHED] = edge;
}

static struct code_segment {
    uintptr_t start, size; /* of its code */
    uintptr_t origin;      /* from which its blocks are numbered */
} modules[MOST_MODULES], *last_module = modules;
static _Atomic uint32_t module_count;

static int add_module_of(struct dl_phdr_info *info, size_t size, void *address) {
    (void)size;
    for (const ElfW(Phdr) *part = info->dlpi_phdr; part < info->dlpi_phdr + info->dlpi_phnum;
         part++) {
        struct code_segment found = {info->dlpi_addr + part->p_vaddr, part->p_memsz,
                                     info->dlpi_addr};
        if (part->p_type != PT_LOAD || (uintptr_t)address - found.start >= found.size) continue;
        uint32_t name = 0;
        for (const char *at = info->dlpi_name; *at; at++)
            name = *at == '/' ? 0 : (name + (uint8_t)*at) * 0x9e3779b1U;
        found.origin -= name;
        *(last_module = &modules[module_count++ % MOST_MODULES]) = found;
        return 1;
    }
    return 0;
}

/* An edge must keep its number where addresses are random, which a container may insist on. */
__attribute__((noinline)) static const struct code_segment *module_of(void *address) {
    for (uint32_t i = 0; i < module_count && i < MOST_MODULES; i++)
        if ((uintptr_t)address - modules[i].start < modules[i].size)
            return last_module = &modules[i];
    dl_iterate_phdr(add_module_of, address);
    return last_module;
}

/* Calls of this hook are some bytes apart, and those bytes tell a block's predecessors apart. So
 * edges seldom collide, and the edges of one function share cache lines. It is weak because the
 * tracer has its own. */
void __sanitizer_cov_trace_pc(void) {
    void *address = __builtin_return_address(0);
    const struct code_segment *module = last_module;
    if ((uintptr_t)address - module->start >= module->size) module = module_of(address);
    uint32_t block = (uint32_t)((uintptr_t)address - module->origin);
    count_hashed(block + previous_block);
    previous_block = block * 0x9e3779b1U >> 29;
}

void __sanitizer_cov_trace_pc_guard_init(uint32_t *start, const uint32_t *end) {
    static uint32_t guards;
    if (start == end || *start) return;
    while (start < end) *start++ = ++guards;
}

void __sanitizer_cov_trace_pc_guard(const uint32_t *guard) { count_hashed(*guard); }

/* Each scan moves counters into blocks, and says whether any bucket is not in `seen`. */

static inline bool scan_bytes(const struct region *region, uint32_t from, const uint8_t *seen) {
    unsigned unseen = 0;
    uint32_t size = region->size, count = block_count;
    for (; from < size; from += BLOCK) {
        static const uint8_t zeros[BLOCK];
        uint8_t *counters = region->counters + from, *bits = block_bits[count];
        uint32_t edge = region->first_edge + from, left = size - from < BLOCK ? size - from : BLOCK;
        unsigned any = 0;
        __builtin_memcpy(bits, zeros, BLOCK);
        for (uint32_t i = 0; i < left; i++) {
            uint8_t bit = bits[i] = bit_of_count[counters[i]];
            counters[i] = 0;
            any |= bit;
            unseen |= bit & ~(unsigned)seen[edge + i];
        }
        block_edges[count] = edge;
        count += any != 0;
    }
    block_count = count;
    return unseen;
}

#if defined(__x86_64__)
#define VECTORISED __attribute__((target("avx2")))

VECTORISED static inline __m256i load(const uint8_t *from) {
    return _mm256_loadu_si256((const __m256i *)from);
}

/* bucket_of, for 32 counts: the high nibble decides unless it is 0, and its bits are the greater.
 */
VECTORISED static inline __m256i bucket_bits(__m256i counts) {
    const char top = (char)0x80;
    __m256i by_low = _mm256_broadcastsi128_si256(
        _mm_setr_epi8(0, 1, 2, 4, 8, 8, 8, 8, 16, 16, 16, 16, 16, 16, 16, 16));
    __m256i by_high = _mm256_broadcastsi128_si256(
        _mm_setr_epi8(0, 32, 64, 64, 64, 64, 64, 64, top, top, top, top, top, top, top, top));
    __m256i nibble = _mm256_set1_epi8(0x0f);
    return _mm256_max_epu8(
        _mm256_shuffle_epi8(by_low, _mm256_and_si256(counts, nibble)),
        _mm256_shuffle_epi8(by_high, _mm256_and_si256(_mm256_srli_epi16(counts, 4), nibble)));
}

VECTORISED static inline bool stride_is_empty(const uint8_t *at) {
    __m256i any = load(at);
    for (int i = BLOCK; i < STRIDE; i += BLOCK) any = _mm256_or_si256(any, load(at + i));
    return _mm256_testz_si256(any, any);
}

VECTORISED static bool scan_vectors(const struct region *region, const uint8_t *seen) {
    uint32_t whole = region->size / BLOCK * BLOCK, count = block_count, first = region->first_edge;
    uint8_t *counters = region->counters;
    __m256i unseen = _mm256_setzero_si256();
    for (uint32_t stride = 0; stride < whole; stride += STRIDE) {
        uint32_t end = stride + STRIDE < whole ? stride + STRIDE : whole;
        if (end == stride + STRIDE && stride_is_empty(counters + stride)) continue;
        for (uint32_t at = stride; at < end; at += BLOCK) {
            __m256i bits = bucket_bits(load(counters + at));
            unseen = _mm256_or_si256(unseen, _mm256_andnot_si256(load(seen + first + at), bits));
            _mm256_storeu_si256((__m256i *)(counters + at), _mm256_setzero_si256());
            _mm256_store_si256((__m256i *)block_bits[count], bits);
            block_edges[count] = first + at;
            count += !_mm256_testz_si256(bits, bits);
        }
    }
    block_count = count;
    bool any_unseen = !_mm256_testz_si256(unseen, unseen);
    return scan_bytes(region, whole, seen) || any_unseen;
}
#endif

static bool scan(const struct region *region, const uint8_t *seen) {
#if defined(__x86_64__)
    if (region->size >= BLOCK && __builtin_cpu_supports("avx2")) return scan_vectors(region, seen);
#endif
    return scan_bytes(region, 0, seen);
}

static uint32_t touched_edges(void) {
    return touched_count < MOST_TOUCHED ? touched_count : MOST_TOUCHED;
}

static bool scan_hashed(const uint8_t *seen) {
    unsigned unseen = 0;
    for (uint32_t i = 0, count = touched_edges(); i < count; i++) {
        uint8_t hits = hashed[touched[i]];
        if (hits) unseen |= 1U << bucket_of(hits) & ~(unsigned)seen[INLINE_EDGE_LIMIT + touched[i]];
    }
    return unseen;
}

static void clear_hashed(void) {
    for (uint32_t i = 0, count = touched_edges(); i < count; i++) hashed[touched[i]] = 0;
    touched_count = previous_block = 0;
}

static uint32_t write_features(uint32_t *features) {
    uint32_t count = 0;
    for (uint32_t block = 0; block < block_count; block++) {
        for (uint32_t at = 0; at < BLOCK; at += sizeof(uint64_t)) {
            uint64_t bits; /* little-endian, so a bit's number is its edge and bucket */
            __builtin_memcpy(&bits, &block_bits[block][at], sizeof bits);
            for (; bits; bits &= bits - 1)
                features[count++] = (block_edges[block] + at) * 8 + (uint32_t)__builtin_ctzll(bits);
        }
    }
    for (uint32_t i = 0, edges = touched_edges(); i < edges; i++) {
        uint8_t hits = hashed[touched[i]];
        if (hits) features[count++] = (INLINE_EDGE_LIMIT + touched[i]) * 8 + bucket_of(hits);
    }
    return count;
}

static uint64_t mix(uint64_t value) {
    value *= 0x9e3779b97f4a7c15U;
    return (value ^ value >> 32) * 0xbf58476d1ce4e5b9U;
}

/* A sum, since hashed edges come in the order in which they were taken. */
static uint32_t hash_path(void) {
    const uint64_t low_bits = 0x7f7f7f7f7f7f7f7fU;
    uint64_t sum = 0;
    for (uint32_t block = 0; block < block_count; block++) {
        uint64_t taken = 0; /* the top bit of each byte that is not 0, interleaved */
        for (uint32_t word = 0; word < BLOCK / sizeof(uint64_t); word++) {
            uint64_t bits;
            __builtin_memcpy(&bits, &block_bits[block][word * sizeof bits], sizeof bits);
            taken |= ((bits + low_bits) & ~low_bits) >> word;
        }
        sum += mix(taken + mix(block_edges[block] + 1));
    }
    for (uint32_t i = 0, edges = touched_edges(); i < edges; i++) sum += mix(touched[i] + 1);
    return (uint32_t)(sum >> 32);
}

bool harrier_took_edge(uint32_t edge) {
    for (const struct region *region = regions; region < regions + region_count; region++)
        if (edge - region->first_edge < region->size)
            return region->counters[edge - region->first_edge];
    return edge - INLINE_EDGE_LIMIT < HASHED_EDGE_LIMIT && hashed[edge - INLINE_EDGE_LIMIT];
}

uint32_t harrier_collect_coverage(const uint8_t *seen, enum wanted_coverage wanted,
                                  uint32_t *features, uint32_t *path) {
    bool unseen = scan_hashed(seen);
    block_count = 0;
    for (uint32_t i = 0; i < region_count; i++) unseen |= scan(&regions[i], seen);
    uint32_t count = unseen || wanted == WANT_ALL_COVERAGE ? write_features(features) : 0;
    if (path) *path = hash_path();
    clear_hashed();
    return count;
}

/* libFuzzer's extra counters count as edges, with the highest numbers that inline ones may have. */
static void add_extra_counters(void) {
    extern __attribute__((weak)) uint8_t __start___libfuzzer_extra_counters[],
        __stop___libfuzzer_extra_counters[];
    static bool added;
    uint8_t *start = __start___libfuzzer_extra_counters;
    size_t size = (uintptr_t)__stop___libfuzzer_extra_counters - (uintptr_t)start;
    if (added || !size) return;
    added = true;
    if (size > INLINE_EDGE_LIMIT - inline_edges || region_count == MOST_REGIONS)
        inline_edges = INLINE_EDGE_LIMIT;
    else
        regions[region_count++] =
            (struct region){start, (uint32_t)size, INLINE_EDGE_LIMIT - (uint32_t)size, NULL};
}

void harrier_clear_coverage(void) {
    if (!hashed) map_tables();
    add_extra_counters();
    for (uint32_t i = 0; i < region_count; i++) memset(regions[i].counters, 0, regions[i].size);
    clear_hashed();
}
