/* `pack` and `multiply`, in the instructions that the compiler's flags allow. */
#pragma once
#ifdef __AMX_BF16__
#include "amx.h"
#else
#include "int16.h"
#endif
