/* Reading and writing a Matrix, whichever its format, and finding room for one. */
#pragma once
#include <stdint.h>

typedef uint16_t bf16;

#ifdef __AVX512F__
#include "avx512.h"
#else
#include "avx2.h"
#endif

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

/* Past the end of the row, it gives zeros. */
INLINE floats read_floats(const Matrix *matrix, int64_t row, int64_t column) {
    return load_values(address(matrix, row, column), matrix->columns - column, matrix->is_float);
}

INLINE void write_floats(const Matrix *matrix, int64_t row, int64_t column, floats values) {
    store_values(address(matrix, row, column), matrix->columns - column, matrix->is_float, values);
}

/* Twice LANES values. Outside the matrix, it gives zeros. */
INLINE integers read_bf16(const Matrix *matrix, int64_t row, int64_t column) {
    if (row >= matrix->rows) return splat_integer(0);
    if (!matrix->is_float) return load_bf16(address(matrix, row, column), matrix->columns - column);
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
