/* What avx512.h defines, in AVX2. */
#pragma once
#include "training.h"

typedef floats Mask;

INLINE Mask first_lanes(int64_t count) {
    const integers places = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
    return (Mask)_mm256_cmpgt_epi32(splat_integer(count), places);
}

INLINE Mask positive(floats values) { return _mm256_cmp_ps(values, splat(0), _CMP_GT_OQ); }
INLINE floats only(Mask mask, floats values) { return _mm256_and_ps(mask, values); }

INLINE floats load_only(Mask mask, const float *from) {
    return _mm256_maskload_ps(from, (integers)mask);
}

INLINE floats larger_where(Mask mask, floats a, floats b) {
    return larger(a, _mm256_blendv_ps(splat(-INFINITY), b, mask));
}

INLINE floats add_where(Mask mask, floats a, floats b) { return a + only(mask, b); }

/* The lower half of each lane is the nearest bf16. */
INLINE integers rounded(floats values) {
    return _mm256_srli_epi32(_mm256_add_epi32((integers)values, splat_integer(0x8000)), 16);
}

INLINE halves to_bf16(floats values) {
    const integers wide = rounded(values);
    return _mm_packus_epi32(_mm256_castsi256_si128(wide), _mm256_extracti128_si256(wide, 1));
}

INLINE integers both_to_bf16(floats first, floats second) {
    /* Packing takes turns between its arguments, 64 bits at a time. */
    return _mm256_permute4x64_epi64(_mm256_packus_epi32(rounded(first), rounded(second)), 0xd8);
}

/* AVX2 has no masks for 16-bit values, so the end of a row goes through memory. */
static __attribute__((noinline)) integers load_few_bf16(const void *from, int64_t count) {
    integers values = splat_integer(0);
    if (count > 0) memcpy(&values, from, count * sizeof(bf16));
    return values;
}

static __attribute__((noinline)) void store_few_bf16(void *to, int64_t count, halves values) {
    if (count > 0) memcpy(to, &values, count * sizeof(bf16));
}

INLINE floats load_values(const void *from, int64_t count, int64_t is_float) {
    const int whole = __builtin_expect(count >= LANES, 1);
    if (is_float) return whole ? load(from) : load_only(first_lanes(count), from);
    const halves values =
        whole ? load_eight(from) : _mm256_castsi256_si128(load_few_bf16(from, count));
    return (floats)shift_left(_mm256_cvtepu16_epi32(values), 16);
}

INLINE void store_values(void *to, int64_t count, int64_t is_float, floats values) {
    if (is_float) store_some(to, count, values);
    else if (__builtin_expect(count >= LANES, 1)) store_eight(to, to_bf16(values));
    else store_few_bf16(to, count, to_bf16(values));
}

INLINE integers load_bf16(const void *from, int64_t count) {
    if (__builtin_expect(count >= 2 * LANES, 1)) return load_integers(from);
    return load_few_bf16(from, count);
}

INLINE integers join_halves(integers first, integers second) {
    return _mm256_blend_epi16(first, second, 0xaa);
}

INLINE void interleave(integers upper, integers lower, integers *first, integers *last) {
    /* Unpacking works within each 128 bits, so these first get four values of each result. */
    upper = _mm256_permute4x64_epi64(upper, 0xd8);
    lower = _mm256_permute4x64_epi64(lower, 0xd8);
    *first = _mm256_unpacklo_epi16(upper, lower);
    *last = _mm256_unpackhi_epi16(upper, lower);
}

INLINE void move_squares(integers rows[LANES]) {
    UNROLLED for (int i = 0; i < 4; i++) {
        const integers upper = rows[i], lower = rows[i + 4];
        rows[i] = _mm256_permute2x128_si256(upper, lower, 0x20);
        rows[i + 4] = _mm256_permute2x128_si256(upper, lower, 0x31);
    }
}

/* If they were `integers`, which are of 64 bits to GCC, it would copy them between registers. */
typedef int32_t Sums __attribute__((vector_size(sizeof(integers))));

INLINE Sums add_pair_products(Sums sums, integers left, integers right) {
    return sums + (Sums)_mm256_madd_epi16(left, right);
}
