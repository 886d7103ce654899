/* For vectors.h: 64-bit ARM, with the dot products of ARMv8.2. */
#pragma once
#include <arm_neon.h>

#if defined(__APPLE__)
#include <sys/sysctl.h>
#elif defined(__linux__)
#include <sys/auxv.h>
#endif

#define LANES 4
#define REGISTERS 32
typedef float32x4_t floats;
typedef int32x4_t integers;

/* sdot multiplies signed bytes by signed bytes. usdot would take unsigned inputs, but it needs
 * i8mm, which Apple's M1 and many others lack. */
#define INPUT_OFFSET 128
#define FULL_WEIGHTS 1

#define splat vdupq_n_f32
#define splat_integer vdupq_n_s32
#define load vld1q_f32
#define store vst1q_f32
/* Not vmaxnmq and vminnmq, which would turn a NaN into a number that looks right. */
#define larger vmaxq_f32
#define smaller vminq_f32
#define total vaddvq_f32
#define largest vmaxvq_f32
#define to_integers vcvtnq_s32_f32
#define to_floats vcvtq_f32_s32
#define subtract_integers vsubq_s32
#define shift_left vshlq_n_s32
#define swap_pairs vrev64q_f32

typedef uint16x8_t Eight; /* halves */
#define load_eight vld1q_u16
#define store_eight vst1q_u16
#define interleave_first vzip1q_u16
#define interleave_last vzip2q_u16

INLINE floats fmadd(floats a, floats b, floats c) { return vfmaq_f32(c, a, b); }
INLINE floats repeat_evens(floats values) { return vtrn1q_f32(values, values); }
INLINE floats repeat_odds(floats values) { return vtrn2q_f32(values, values); }

INLINE floats subtract_add(floats a, floats b, floats c) {
    return fmadd(a, b, c * (floats){-1, 1, -1, 1});
}

INLINE unsigned above(floats a, floats b) {
    return vaddvq_u32(vcgtq_f32(a, b) & (uint32x4_t){1, 2, 4, 8});
}

INLINE floats load_halves(const half *from) {
    return vcvt_f32_f16(vreinterpret_f16_u16(vld1_u16(from)));
}

INLINE void store_as_halves(half *to, floats values) {
    vst1_u16(to, vreinterpret_u16_f16(vcvt_f16_f32(values)));
}

INLINE void store_low_bytes(void *to, integers values) {
    const int16x4_t shorts = vmovn_s32(values);
    const int8x8_t bytes = vmovn_s16(vcombine_s16(shorts, shorts));
    memcpy(to, &bytes, LANES);
}

typedef int8x8_t Inputs;

INLINE Inputs load_inputs(const uint8_t *bytes) { return vreinterpret_s8_u8(vld1_u8(bytes)); }

INLINE integers add_products(integers sums, Inputs inputs, const integers weights[2]) {
    sums = vdotq_lane_s32(sums, vreinterpretq_s8_s32(weights[0]), inputs, 0);
    return vdotq_lane_s32(sums, vreinterpretq_s8_s32(weights[1]), inputs, 1);
}

/* The probe only calls the system and tests a bit, for which ARMv8.2 adds no instruction. */
#define ANY_PROCESSOR

static int runs_here(void) {
#if defined(__APPLE__)
    int has = 0;
    size_t size = sizeof has;
    return sysctlbyname("hw.optional.arm.FEAT_DotProd", &has, &size, NULL, 0) == 0 && has;
#elif defined(__linux__)
    return (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0;
#else
    return 0;
#endif
}
