/* For vectors.h: AVX2 or AVX-512, whichever the compiler's flags allow. */
#pragma once
#include <cpuid.h>
#include <immintrin.h>

#ifdef __AMX_INT8__
#include <sys/syscall.h>
#include <unistd.h>
#endif

#ifdef __AVX512F__
#define LANES 16
#define REGISTERS 32
#define V(name) _mm512_##name
typedef __m512 floats;
typedef __m512i integers;
typedef __m256i halves;
#else
#define LANES 8
#define REGISTERS 16
#define V(name) _mm256_##name
typedef __m256 floats;
typedef __m256i integers;
typedef __m128i halves;
#endif

#define INPUT_OFFSET 0 /* the products are of unsigned inputs and signed weights */
#if defined(__AVX512VNNI__) || defined(__AVXVNNI__)
#define FULL_WEIGHTS 1
#else
#define FULL_WEIGHTS 0
#endif

#define splat V(set1_ps)
#define splat_integer V(set1_epi32)
#define load V(loadu_ps)
#define store V(storeu_ps)
#define fmadd V(fmadd_ps)
#define subtract_add V(fmaddsub_ps)
#define larger V(max_ps)
#define smaller V(min_ps)
#define to_integers V(cvtps_epi32)
#define to_floats V(cvtepi32_ps)
#define subtract_integers V(sub_epi32)
#define shift_left V(slli_epi32)
#define repeat_evens V(moveldup_ps)
#define repeat_odds V(movehdup_ps)
#define swap_pairs(values) V(permute_ps)(values, 0xb1)

typedef __m128i Eight; /* halves */
#define load_eight(from) _mm_loadu_si128((const void *)(from))
#define store_eight(to, values) _mm_storeu_si128((void *)(to), values)
#define interleave_first _mm_unpacklo_epi16
#define interleave_last _mm_unpackhi_epi16

INLINE floats load_halves(const half *from) {
    halves values;
    memcpy(&values, from, sizeof values);
    return V(cvtph_ps)(values);
}

INLINE void store_as_halves(half *to, floats values) {
    halves rounded = V(cvtps_ph)(values, _MM_FROUND_TO_NEAREST_INT);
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

typedef struct {
    integers fours[2]; /* each is the same four bytes in every lane */
} Inputs;

INLINE integers repeat_four(const uint8_t *bytes) {
    int32_t four;
    memcpy(&four, bytes, sizeof four);
    return splat_integer(four);
}

INLINE Inputs load_inputs(const uint8_t *bytes) {
    return (Inputs){{repeat_four(bytes), repeat_four(bytes + 4)}};
}

/* This is assembly because, given the intrinsics, GCC copies each sum to another register and
 * back. */
INLINE integers add_products(integers sums, Inputs inputs, const integers weights[2]) {
#if defined(__AVX512VNNI__)
    UNROLLED for (int i = 0; i < 2; i++)
        __asm__("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(inputs.fours[i]), "v"(weights[i]));
#elif defined(__AVXVNNI__)
    UNROLLED for (int i = 0; i < 2; i++)
        __asm__("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sums)
                                            : "x"(inputs.fours[i]), "x"(weights[i]));
#else
    static const int16_t ones[32] = {[0 ... 31] = 1};
    integers first, second;
    __asm__("vpmaddubsw %4, %3, %1\n\t"
            "vpmaddubsw %6, %5, %2\n\t"
            "vpaddw %2, %1, %1\n\t" /* see weight_step */
            "vpmaddwd %7, %1, %1\n\t"
            "vpaddd %1, %0, %0"
            : "+v"(sums), "=&v"(first), "=&v"(second)
            : "v"(inputs.fours[0]), "v"(weights[0]), "v"(inputs.fours[1]), "v"(weights[1]),
              "m"(ones));
#endif
    return sums;
}

/* What this build needs, as bits of CPUID leaf 7, and the registers that the system must save. */
enum {
#ifdef __AVX512F__
    NEEDED_EBX = bit_AVX2 | bit_AVX512F | bit_AVX512BW | bit_AVX512DQ,
    NEEDED_STATE = 0xe6,
#else
    NEEDED_EBX = bit_AVX2,
    NEEDED_STATE = 0x06,
#endif
    NEEDED_ECX = bit_OSXSAVE | bit_FMA | bit_F16C, /* of leaf 1 */
};

/* The probe must run on any processor, so it is compiled without the newer instructions. */
#define ANY_PROCESSOR __attribute__((target("no-avx")))

ANY_PROCESSOR static int runs_here(void) {
    unsigned a, b, c, d, state;
    __cpuid(0, a, b, c, d);
    if (a < 7) return 0;
    __cpuid(1, a, b, c, d);
    if ((c & NEEDED_ECX) != NEEDED_ECX) return 0;
    __asm__("xgetbv" : "=a"(state), "=d"(d) : "c"(0));
    __cpuid_count(7, 0, a, b, c, d);
    if ((state & NEEDED_STATE) != NEEDED_STATE || (b & NEEDED_EBX) != NEEDED_EBX) return 0;
#ifdef __AVX512VNNI__
    if (!(c & bit_AVX512VNNI)) return 0;
#endif
#ifdef __AMX_INT8__
    enum { AMX_INT8 = 1 << 25, REQUEST_PERMISSION = 0x1023, TILE_DATA = 18 };
    if (!(d & AMX_INT8) || syscall(SYS_arch_prctl, REQUEST_PERMISSION, TILE_DATA)) return 0;
#endif
#ifdef __AVXVNNI__
    __cpuid_count(7, 1, a, b, c, d);
    if (!(a & bit_AVXVNNI)) return 0;
#endif
    return 1;
}
