/* Matrix products in AMX's tiles.
 *
 * A tile is 16 rows of 16 pairs, and the two of a pair are neighbours in the dimension that is
 * summed over, the depth. A left operand's tile has the depth along its rows, and a right one's has
 * it down its columns. So transposing the pairs of either makes it the other.
 */
#pragma once
#include "matrices.h"

typedef struct {
    integers tiles[2][16];
} Block;

typedef struct {
    Block *blocks;  /* (bands, steps) */
    int64_t bands;  /* of the product's rows, or of its columns */
    int64_t steps;  /* through the depth */
} Operand;

enum side { LEFT, RIGHT };
enum orientation { AS_IS, TRANSPOSED };
enum summing { REPLACE, ADD };

INLINE int64_t count_blocks(int64_t size) { return round_up(size, BLOCK) / BLOCK; }

static Block *reserve_blocks(Scratch *scratch, int64_t rows, int64_t columns) {
    return reserve(scratch, count_blocks(rows) * count_blocks(columns) * sizeof(Block));
}

static void start_tiles(void) {
    static const struct {
        uint8_t palette, unused[15];
        uint16_t row_bytes[16];
        uint8_t rows[16];
    } shapes = {1, {0}, {64, 64, 64, 64, 64, 64, 64, 64}, {16, 16, 16, 16, 16, 16, 16, 16}};
    _tile_loadconfig(&shapes);
}

INLINE void transpose_pairs(integers rows[16]) {
    integers mixed[16];
    UNROLLED for (int i = 0; i < 16; i += 2) {
        mixed[i] = _mm512_unpacklo_epi32(rows[i], rows[i + 1]);
        mixed[i + 1] = _mm512_unpackhi_epi32(rows[i], rows[i + 1]);
    }
    UNROLLED for (int i = 0; i < 16; i += 4) {
        UNROLLED for (int j = 0; j < 2; j++) {
            rows[i + 2 * j] = _mm512_unpacklo_epi64(mixed[i + j], mixed[i + j + 2]);
            rows[i + 2 * j + 1] = _mm512_unpackhi_epi64(mixed[i + j], mixed[i + j + 2]);
        }
    }
    /* Each square of four by four is now transposed. What is left is to move the squares. */
    UNROLLED for (int i = 0; i < 16; i += 8) {
        UNROLLED for (int j = i; j < i + 4; j++) {
            mixed[j] = _mm512_shuffle_i32x4(rows[j], rows[j + 4], 0x88);
            mixed[j + 4] = _mm512_shuffle_i32x4(rows[j], rows[j + 4], 0xdd);
        }
    }
    UNROLLED for (int i = 0; i < 8; i++) {
        rows[i] = _mm512_shuffle_i32x4(mixed[i], mixed[i + 8], 0x88);
        rows[i + 8] = _mm512_shuffle_i32x4(mixed[i], mixed[i + 8], 0xdd);
    }
}

/* Each pair is two neighbours in a row. */
INLINE void pair_columns(const Matrix *matrix, int64_t row, int64_t column, Block *block) {
    for (int i = 0; i < BLOCK; i++)
        block->tiles[i / 16][i % 16] = read_bf16(matrix, row + i, column);
}

/* Each pair is two neighbours in a column. */
INLINE void pair_rows(const Matrix *matrix, int64_t row, int64_t column, Block *block) {
    const integers quarters = _mm512_setr_epi64(0, 4, 1, 5, 2, 6, 3, 7);
    for (int i = 0; i < 16; i++) {
        const integers upper = read_bf16(matrix, row + 2 * i, column);
        const integers lower = read_bf16(matrix, row + 2 * i + 1, column);
        /* Unpacking works within each 128 bits, so these first get four columns of each tile. */
        const integers first = _mm512_permutexvar_epi64(quarters, upper);
        const integers second = _mm512_permutexvar_epi64(quarters, lower);
        block->tiles[0][i] = _mm512_unpacklo_epi16(first, second);
        block->tiles[1][i] = _mm512_unpackhi_epi16(first, second);
    }
}

INLINE Operand pack(Matrix matrix, const enum side side, const enum orientation orientation,
                    Block *room) {
    const int64_t down = count_blocks(matrix.rows), across = count_blocks(matrix.columns);
    const int rows_are_depth = (side == RIGHT) != (orientation == TRANSPOSED);
    for (int64_t i = 0; i < down; i++) {
        for (int64_t j = 0; j < across; j++) {
            Block *block = rows_are_depth ? &room[j * down + i] : &room[i * across + j];
            if (rows_are_depth) pair_rows(&matrix, i * BLOCK, j * BLOCK, block);
            else pair_columns(&matrix, i * BLOCK, j * BLOCK, block);
            if (orientation == TRANSPOSED) {
                transpose_pairs(block->tiles[0]);
                transpose_pairs(block->tiles[1]);
            }
        }
    }
    return rows_are_depth ? (Operand){room, across, down} : (Operand){room, down, across};
}

#define MOST_NEXT 3

/* What the caller will touch next. It is fetched while the tiles are busy, a row at a time. */
typedef struct {
    Matrix matrices[MOST_NEXT];
} Next;

static const Matrix NOTHING = {0};

INLINE void fetch_row(const Matrix *matrix, int64_t row) {
    const char *end = address(matrix, row, matrix->columns);
    for (const char *line = address(matrix, row, 0); line < end; line += LINE) fetch_line(line);
}

/* Writes whole blocks of `sums`, which are floats. */
static void multiply(Operand left, Operand right, Matrix sums, enum summing summing, Next next) {
    const int64_t stride = sums.stride * sizeof(float), steps = left.steps;
    const int64_t all_steps = left.bands * right.bands * steps;
    int64_t all_rows = 0, owed = 0, row = 0;
    for (int i = 0; i < MOST_NEXT; i++) all_rows += next.matrices[i].rows;
    const Matrix *fetched = next.matrices;
    __asm__ volatile("" ::: "memory"); /* GCC does not know that these instructions touch it */
    for (int64_t i = 0; i < left.bands; i++) {
        for (int64_t j = 0; j < right.bands; j++) {
            float *upper = (float *)address(&sums, i * BLOCK, j * BLOCK);
            float *lower = upper + 16 * sums.stride;
            /* Registers 0 to 3 hold sums, 4 and 5 the left operand, and 6 and 7 the right one. */
            if (summing == ADD) {
                _tile_loadd(0, upper, stride);
                _tile_loadd(1, upper + 16, stride);
                _tile_loadd(2, lower, stride);
                _tile_loadd(3, lower + 16, stride);
            } else {
                _tile_zero(0);
                _tile_zero(1);
                _tile_zero(2);
                _tile_zero(3);
            }
            const Block *a = left.blocks + i * steps, *b = right.blocks + j * steps;
            for (int64_t step = 0; step < steps; step++, a++, b++) {
                _tile_loadd(4, a->tiles[0], LINE);
                _tile_stream_loadd(6, b->tiles[0], LINE);
                _tile_dpbf16ps(0, 4, 6);
                _tile_stream_loadd(7, b->tiles[1], LINE);
                _tile_dpbf16ps(1, 4, 7);
                _tile_loadd(5, a->tiles[1], LINE);
                _tile_dpbf16ps(2, 5, 6);
                _tile_dpbf16ps(3, 5, 7);
                for (owed += all_rows; owed >= all_steps; owed -= all_steps) {
                    for (; row == fetched->rows; row = 0) fetched++;
                    fetch_row(fetched, row++);
                }
            }
            _tile_stored(0, upper, stride);
            _tile_stored(1, upper + 16, stride);
            _tile_stored(2, lower, stride);
            _tile_stored(3, lower + 16, stride);
        }
    }
    __asm__ volatile("" ::: "memory");
}
