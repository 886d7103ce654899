/* The training kernels, for processors with AMX. */
#define _GNU_SOURCE
#include "attention.h"
#include "cross_entropy.h"
#include "projection.h"

ANY_PROCESSOR int ncls_probe(void) {
    enum { AMX_BF16 = 1 << 22 };
    unsigned a, b, c, d;
    if (!runs_here()) return 0;
    __cpuid_count(7, 0, a, b, c, d);
    if (!(d & AMX_BF16)) return 0;
    __cpuid_count(7, 1, a, b, c, d);
    return a & bit_AVX512BF16 ? TRAINING_INTERFACE_VERSION : 0;
}
