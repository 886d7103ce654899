/* The int8 kernels. setup.py compiles this file once for each instruction set. */
#define _GNU_SOURCE
#include "ancestors.h"
#include "shortlist.h"

ANY_PROCESSOR int ncls_probe(void) { return runs_here() ? INTERFACE_VERSION : 0; }
