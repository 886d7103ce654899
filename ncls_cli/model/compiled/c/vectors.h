/* Vectors of 8 or 16 floats, whichever the compiler's flags allow. */
#pragma once
#include <immintrin.h>
#include <math.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

#include "kernels.h"

#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 16")
#define LINE 64 /* bytes of a cache line */

#ifdef __AVX512F__
#define LANES 16
#define V(name) _mm512_##name
typedef __m512 floats;
typedef __m512i integers;
typedef __m256i halves;
#else
#define LANES 8
#define V(name) _mm256_##name
typedef __m256 floats;
typedef __m256i integers;
typedef __m128i halves;
#endif

#define splat V(set1_ps)
#define load V(loadu_ps)
#define store V(storeu_ps)
#define fmadd V(fmadd_ps)
/* Where either is NaN, these two give the second. */
#define larger V(max_ps)
#define smaller V(min_ps)

INLINE int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }
INLINE int64_t round_up(int64_t count, int64_t unit) { return (count + unit - 1) / unit * unit; }
INLINE void *allocate(int64_t bytes) { return aligned_alloc(LINE, round_up(bytes + 1, LINE)); }

/* The two below touch only `count` floats, where that is less than a vector. */
INLINE floats load_some(const float *from, int64_t count, float filler) {
    if (__builtin_expect(count >= LANES, 1)) return load(from);
    float some[LANES];
    for (int i = 0; i < LANES; i++) some[i] = i < count ? from[i] : filler;
    return load(some);
}

INLINE void store_some(float *to, int64_t count, floats values) {
    if (__builtin_expect(count >= LANES, 1)) {
        store(to, values);
        return;
    }
    float some[LANES];
    store(some, values);
    for (int i = 0; i < count; i++) to[i] = some[i];
}

INLINE integers load_integers(const void *from) {
    integers values;
    memcpy(&values, from, sizeof values);
    return values;
}

INLINE floats load_halves(const half *from) {
    halves values;
    memcpy(&values, from, sizeof values);
    return V(cvtph_ps)(values);
}

INLINE void store_halves(half *to, floats values) {
    const floats limit = splat(65504);
    halves rounded = V(cvtps_ph)(smaller(limit, larger(-limit, values)), _MM_FROUND_TO_NEAREST_INT);
    memcpy(to, &rounded, sizeof rounded);
}

#ifdef __AVX512F__
#define total _mm512_reduce_add_ps
#define largest _mm512_reduce_max_ps

INLINE floats swap_fours(floats values) { return _mm512_shuffle_f32x4(values, values, 0xb1); }
INLINE unsigned above(floats a, floats b) { return _mm512_cmp_ps_mask(a, b, _CMP_GT_OQ); }

INLINE void store_low_bytes(void *to, integers values) {
    _mm_storeu_si128(to, _mm512_cvtepi32_epi8(values));
}
#else
#define REDUCTION(name, operation)                                                          \
    INLINE float name(floats values) {                                                      \
        __m128 four = operation(_mm256_castps256_ps128(values), _mm256_extractf128_ps(values, 1)); \
        __m128 two = operation(four, _mm_movehl_ps(four, four));                            \
        return _mm_cvtss_f32(operation(two, _mm_movehdup_ps(two)));                         \
    }
REDUCTION(total, _mm_add_ps)
REDUCTION(largest, _mm_max_ps)

INLINE floats swap_fours(floats values) { return _mm256_permute2f128_ps(values, values, 1); }

INLINE unsigned above(floats a, floats b) {
    return _mm256_movemask_ps(_mm256_cmp_ps(a, b, _CMP_GT_OQ));
}

INLINE void store_low_bytes(void *to, integers values) {
    integers fours = _mm256_shuffle_epi8(values, _mm256_set1_epi32(0x0c080400));
    __m128i low = _mm256_castsi256_si128(fours), high = _mm256_extracti128_si256(fours, 1);
    _mm_storel_epi64(to, _mm_unpacklo_epi32(low, high));
}
#endif

INLINE floats magnitude(floats x) { return larger(-x, x); }

/* Right to 4 parts in a million, for x up to 80. It never falls below exp(-60), since products with
 * anything smaller could be subnormal, and those are slow. */
INLINE floats exponential(floats x) {
    x = larger(splat(-60), x);
    /* Adding this rounds to a whole number, and leaves its biased exponent in the low bits. */
    const floats rounder = splat(0x1.8p23f + 127);
    floats shifted = fmadd(x, splat(1.44269504f), rounder);
    floats rest = fmadd(shifted - rounder, splat(-0.693147181f), x);
    floats series = fmadd(rest, splat(1.f / 120), splat(1.f / 24));
    series = fmadd(series, rest, splat(1.f / 6));
    series = fmadd(series, rest, splat(0.5f));
    series = fmadd(series, rest, splat(1));
    series = fmadd(series, rest, splat(1));
    return series * (floats)V(slli_epi32)((integers)shifted, 23);
}

/* Asks for memory a little at a time, so that it arrives while other work goes on. */
typedef struct {
    uintptr_t next;
    int64_t lines; /* at each call */
} Prefetcher;

INLINE void prefetch(Prefetcher *ahead) {
    for (int64_t i = 0; i < ahead->lines; i++, ahead->next += LINE)
        _mm_prefetch((const char *)ahead->next, _MM_HINT_T1);
}
