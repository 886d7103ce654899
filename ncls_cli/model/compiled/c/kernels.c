/* The int8 kernels. setup.py compiles this file once for each instruction set. */
#define _GNU_SOURCE
#include <cpuid.h>

#include "ancestors.h"
#include "shortlist.h"

#ifdef __AMX_INT8__
#include <sys/syscall.h>
#include <unistd.h>
#endif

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

/* It must run on any processor, so it is compiled without the newer instructions. */
__attribute__((target("no-avx"))) int ncls_probe(void) {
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
    return INTERFACE_VERSION;
}
