/* The training kernels. They are built for AMX, for AVX-512 with VNNI, and for AVX2. */
#define _GNU_SOURCE
#include "attention.h"
#include "cross_entropy.h"
#include "projection.h"

ANY_PROCESSOR int ncls_probe(void) {
    if (!runs_here()) return 0;
#ifdef __AVX512VL__
    unsigned a, b, c, d;
    __cpuid_count(7, 0, a, b, c, d);
    if (!(b & bit_AVX512VL)) return 0;
#endif
#ifdef __AMX_BF16__
    enum { AMX_BF16 = 1 << 22 };
    if (!(d & AMX_BF16)) return 0;
    __cpuid_count(7, 1, a, b, c, d);
    if (!(a & bit_AVX512BF16)) return 0;
#endif
    return TRAINING_INTERFACE_VERSION;
}
