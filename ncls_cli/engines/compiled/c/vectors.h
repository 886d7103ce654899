/* Vectors of LANES floats or integers. What differs by architecture is in a header for each, which
 * defines the same names. Beside the arithmetic, those are:
 *
 *   larger, smaller     NaN where the second is. Where only the first is, they may give either.
 *   total, largest      Of a vector's lanes.
 *   above               A bit for each lane in which the first is greater.
 *   to_integers         The nearest, and the even one of two. store_as_halves rounds likewise.
 *   subtract_add        a * b - c in the even lanes and a * b + c in the odd ones, rounded once.
 *   interleave_*        Takes turns between the first, or the last, four halves of two Eights.
 *   add_products        Adds to each lane eight inputs times its own four bytes of two vectors.
 *   INPUT_OFFSET        What to take from an input of 0 to 255, to get the byte that it wants.
 *   FULL_WEIGHTS        Whether its sums are right for any weights. If not, see weight_step.
 *   REGISTERS           How many vectors the processor holds.
 *   runs_here           Whether this processor has the instructions of this build.
 */
#pragma once
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "kernels.h"

#define INLINE static inline __attribute__((always_inline))
#define LINE 64 /* bytes of a cache line */

/* Given a count, clang unrolls before it inlines, and then keeps the sums in memory. */
#ifdef __clang__
#define UNROLLED _Pragma("clang loop unroll(full)")
#else
#define UNROLLED _Pragma("GCC unroll 16")
#endif

#ifdef __aarch64__
#include "neon.h"
#else
#include "x86.h"
#endif

/* Apple's compiler has no OpenMP. Without it, the calling thread does all the work. */
#ifdef _OPENMP
#include <omp.h>
#else
#pragma GCC diagnostic ignored "-Wunknown-pragmas"
INLINE int omp_get_thread_num(void) { return 0; }
#endif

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

INLINE void store_halves(half *to, floats values) {
    const floats limit = splat(65504);
    store_as_halves(to, smaller(limit, larger(-limit, values)));
}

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
    return series * (floats)shift_left((integers)shifted, 23);
}

/* Into the second level of the cache. */
INLINE void fetch_line(const void *address) { __builtin_prefetch(address, 0, 2); }

/* Asks for memory a little at a time, so that it arrives while other work goes on. */
typedef struct {
    uintptr_t next;
    int64_t lines; /* at each call */
} Prefetcher;

INLINE void prefetch(Prefetcher *ahead) {
    for (int64_t i = 0; i < ahead->lines; i++, ahead->next += LINE)
        fetch_line((const void *)ahead->next);
}
