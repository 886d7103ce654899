/* Reading and writing a Matrix, whichever its format, and finding room for one. */
#pragma once
#include "training.h"

typedef uint16_t bf16;

#define BLOCK 32 /* rows and columns that are multiplied at a time */

INLINE char *address(const Matrix *matrix, int64_t row, int64_t column) {
    const int64_t size = matrix->is_float ? sizeof(float) : sizeof(bf16);
    return (char *)matrix->data + (row * matrix->stride + column) * size;
}

/* At most so many rows and columns, from this corner on. */
INLINE Matrix part(const Matrix *whole, int64_t row, int64_t rows, int64_t column,
                   int64_t columns) {
    return (Matrix){address(whole, row, column), least(rows, whole->rows - row),
                    least(columns, whole->columns - column), whole->stride, whole->is_float};
}

/* A bit for each of the first `count` of 32 places. */
INLINE uint32_t first_places(int64_t count) {
    if (count <= 0) return 0;
    return count >= 32 ? UINT32_MAX : (1u << count) - 1;
}

/* Past the end of the row, it gives zeros. */
INLINE floats read_floats(const Matrix *matrix, int64_t row, int64_t column) {
    const __mmask16 inside = first_places(matrix->columns - column);
    const void *from = address(matrix, row, column);
    if (matrix->is_float) return _mm512_maskz_loadu_ps(inside, from);
    return (floats)shift_left(_mm512_cvtepu16_epi32(_mm256_maskz_loadu_epi16(inside, from)), 16);
}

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

INLINE void write_floats(const Matrix *matrix, int64_t row, int64_t column, floats values) {
    const __mmask16 inside = first_places(matrix->columns - column);
    void *to = address(matrix, row, column);
    if (matrix->is_float) _mm512_mask_storeu_ps(to, inside, values);
    else _mm256_mask_storeu_epi16(to, inside, to_bf16(values));
}

/* 32 values. Outside the matrix, it gives zeros. */
INLINE integers read_bf16(const Matrix *matrix, int64_t row, int64_t column) {
    if (row >= matrix->rows) return splat_integer(0);
    if (!matrix->is_float) {
        const __mmask32 inside = first_places(matrix->columns - column);
        return _mm512_maskz_loadu_epi16(inside, address(matrix, row, column));
    }
    return both_to_bf16(read_floats(matrix, row, column), read_floats(matrix, row, column + LANES));
}

INLINE void copy(Matrix from, Matrix to) {
    for (int64_t row = 0; row < to.rows; row++)
        for (int64_t column = 0; column < to.columns; column += LANES)
            write_floats(&to, row, column, read_floats(&from, row, column));
}

/* All the memory of one call, so that it is checked and freed in one place. */
typedef struct {
    void *pieces[12];
    int count, failed;
} Scratch;

static void *reserve(Scratch *scratch, int64_t bytes) {
    void *piece = scratch->pieces[scratch->count++] = allocate(bytes);
    if (!piece) scratch->failed = 1;
    return piece;
}

/* Gives what the call is to return. */
static int release(Scratch *scratch) {
    for (int i = 0; i < scratch->count; i++) free(scratch->pieces[i]);
    return scratch->failed ? -1 : 0;
}

/* It has room for whole blocks. The odd stride spreads a column over the sets of the cache. */
static Matrix reserve_floats(Scratch *scratch, int64_t rows, int64_t columns) {
    const int64_t stride = round_up(columns, BLOCK) + LANES;
    void *data = reserve(scratch, round_up(rows, BLOCK) * stride * sizeof(float));
    return (Matrix){data, rows, columns, stride, 1};
}

static Matrix reserve_bf16(Scratch *scratch, int64_t rows, int64_t columns) {
    return (Matrix){reserve(scratch, rows * columns * sizeof(bf16)), rows, columns, columns, 0};
}
