/* The instructions that training needs beyond vectors.h, in AVX-512. avx2.h defines the same names.
 *
 * Those that take a count touch only so many values, or none if it is below one, and load zeros for
 * the rest. `integers` that hold bf16 have two in each lane.
 */
#pragma once
#include "training.h"

typedef __mmask16 Mask;

/* A bit for each of the first `count` of 32 places. */
INLINE uint32_t first_places(int64_t count) {
    if (count <= 0) return 0;
    return count >= 32 ? UINT32_MAX : (1u << count) - 1;
}

INLINE Mask first_lanes(int64_t count) { return first_places(count); }
INLINE Mask positive(floats values) { return above(values, splat(0)); }
INLINE floats only(Mask mask, floats values) { return _mm512_maskz_mov_ps(mask, values); }
INLINE floats load_only(Mask mask, const float *from) { return _mm512_maskz_loadu_ps(mask, from); }

/* Outside the mask, these two give `a`. */
INLINE floats larger_where(Mask mask, floats a, floats b) {
    return _mm512_mask_max_ps(a, mask, a, b);
}

INLINE floats add_where(Mask mask, floats a, floats b) { return _mm512_mask_add_ps(a, mask, a, b); }

#ifdef __AVX512BF16__
INLINE halves to_bf16(floats values) { return (halves)_mm512_cvtneps_pbh(values); }

INLINE integers both_to_bf16(floats first, floats second) {
    return (integers)_mm512_cvtne2ps_pbh(second, first);
}
#else
/* The upper half of each lane is the nearest bf16. */
INLINE integers rounded(floats values) {
    return _mm512_add_epi32((integers)values, splat_integer(0x8000));
}

INLINE halves to_bf16(floats values) {
    return _mm512_cvtepi32_epi16(_mm512_srli_epi32(rounded(values), 16));
}

INLINE integers both_to_bf16(floats first, floats second) {
    /* Packing takes turns between its arguments, 64 bits at a time. */
    const integers mixed = _mm512_packus_epi32(_mm512_srli_epi32(rounded(first), 16),
                                               _mm512_srli_epi32(rounded(second), 16));
    return _mm512_permutexvar_epi64(_mm512_setr_epi64(0, 2, 4, 6, 1, 3, 5, 7), mixed);
}
#endif

/* LANES values, from floats or from bf16. */
INLINE floats load_values(const void *from, int64_t count, int64_t is_float) {
    const Mask inside = first_lanes(count);
    if (is_float) return load_only(inside, from);
    return (floats)shift_left(_mm512_cvtepu16_epi32(_mm256_maskz_loadu_epi16(inside, from)), 16);
}

INLINE void store_values(void *to, int64_t count, int64_t is_float, floats values) {
    const Mask inside = first_lanes(count);
    if (is_float) _mm512_mask_storeu_ps(to, inside, values);
    else _mm256_mask_storeu_epi16(to, inside, to_bf16(values));
}

/* Twice LANES values. */
INLINE integers load_bf16(const void *from, int64_t count) {
    return _mm512_maskz_loadu_epi16(first_places(count), from);
}

/* The first half of one lane, with the second half of the other. */
INLINE integers join_halves(integers first, integers second) {
    return _mm512_mask_mov_epi16(first, 0xaaaaaaaa, second);
}

/* Pairs each bf16 of one row with the one below it. */
INLINE void interleave(integers upper, integers lower, integers *first, integers *last) {
    /* Unpacking works within each 128 bits, so these first get four values of each result. */
    const integers quarters = _mm512_setr_epi64(0, 4, 1, 5, 2, 6, 3, 7);
    upper = _mm512_permutexvar_epi64(quarters, upper);
    lower = _mm512_permutexvar_epi64(quarters, lower);
    *first = _mm512_unpacklo_epi16(upper, lower);
    *last = _mm512_unpackhi_epi16(upper, lower);
}

/* The last step of a transposition, once each square of four by four is transposed. */
INLINE void move_squares(integers rows[LANES]) {
    integers mixed[16];
    UNROLLED for (int i = 0; i < 16; i += 8) {
        UNROLLED for (int j = i; j < i + 4; j++) {
            mixed[j] = _mm512_shuffle_i32x4(rows[j], rows[j + 4], 0x88);
            mixed[j + 4] = _mm512_shuffle_i32x4(rows[j], rows[j + 4], 0xdd);
        }
    }
    UNROLLED for (int i = 0; i < 8; i++) {
        rows[i] = _mm512_shuffle_i32x4(mixed[i], mixed[i + 8], 0x88);
        rows[i + 8] = _mm512_shuffle_i32x4(mixed[i], mixed[i + 8], 0xdd);
    }
}

typedef integers Sums;

/* Of 16-bit integers. With the intrinsic, GCC copies the sums from register to register. */
INLINE Sums add_pair_products(Sums sums, integers left, integers right) {
    __asm__("vpdpwssd %2, %1, %0" : "+v"(sums) : "v"(left), "v"(right));
    return sums;
}
