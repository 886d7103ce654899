/* The operands of a matrix product, in the blocks that amx.h and int16.h multiply.
 *
 * A tile is 16 vectors of pairs, and the two of a pair are neighbours in the dimension that is
 * summed over, the depth. A left operand's tile has the depth along its rows, and a right one's has
 * it down its columns. So transposing the pairs of either makes it the other.
 */
#pragma once
#include "matrices.h"

#define TILES (BLOCK / LANES)

typedef struct {
    integers tiles[TILES][16];
#ifndef __AMX_BF16__
    floats units[TILES]; /* in a band's first block: what an integer of each lane stands for */
#endif
} Block;

typedef struct {
    Block *blocks; /* (bands, steps): a band has 32 of the size, and a step 32 of the depth */
    int64_t size;  /* the product's rows, or its columns */
    int64_t depth;
} Operand;

enum side { LEFT, RIGHT };
enum orientation { AS_IS, TRANSPOSED };
enum summing { REPLACE, ADD };

INLINE int64_t count_blocks(int64_t size) { return round_up(size, BLOCK) / BLOCK; }

static Block *reserve_blocks(Scratch *scratch, int64_t rows, int64_t columns) {
    return reserve(scratch, count_blocks(rows) * count_blocks(columns) * sizeof(Block));
}

INLINE void transpose_pairs(integers rows[LANES]) {
    integers mixed[LANES];
    UNROLLED for (int i = 0; i < LANES; i += 2) {
        mixed[i] = V(unpacklo_epi32)(rows[i], rows[i + 1]);
        mixed[i + 1] = V(unpackhi_epi32)(rows[i], rows[i + 1]);
    }
    UNROLLED for (int i = 0; i < LANES; i += 4) {
        UNROLLED for (int j = 0; j < 2; j++) {
            rows[i + 2 * j] = V(unpacklo_epi64)(mixed[i + j], mixed[i + j + 2]);
            rows[i + 2 * j + 1] = V(unpackhi_epi64)(mixed[i + j], mixed[i + j + 2]);
        }
    }
    move_squares(rows);
}

/* Each pair is two neighbours in a row. With 8 lanes, a tile is a stack of two squares. */
INLINE void pair_columns(const Matrix *matrix, int64_t row, int64_t column, Block *block) {
    for (int i = 0; i < BLOCK; i++) {
        integers *tile = block->tiles[i / LANES];
        UNROLLED for (int top = 0; top < 16; top += LANES)
            tile[top + i % LANES] = read_bf16(matrix, row + i, column + 2 * top);
    }
}

/* Each pair is two neighbours in a column. */
INLINE void pair_rows(const Matrix *matrix, int64_t row, int64_t column, Block *block) {
    for (int i = 0; i < 16; i++) {
        UNROLLED for (int tile = 0; tile < TILES; tile += 2) {
            const integers upper = read_bf16(matrix, row + 2 * i, column + tile * LANES);
            const integers lower = read_bf16(matrix, row + 2 * i + 1, column + tile * LANES);
            interleave(upper, lower, &block->tiles[tile][i], &block->tiles[tile + 1][i]);
        }
    }
}

INLINE void transpose_squares(Block *block) {
    UNROLLED for (int tile = 0; tile < TILES; tile++)
        UNROLLED for (int top = 0; top < 16; top += LANES)
            transpose_pairs(&block->tiles[tile][top]);
}

INLINE Operand lay_out(Matrix matrix, const enum side side, const enum orientation orientation,
                       Block *room) {
    const int64_t down = count_blocks(matrix.rows), across = count_blocks(matrix.columns);
    const int rows_are_depth = (side == RIGHT) != (orientation == TRANSPOSED);
    for (int64_t i = 0; i < down; i++) {
        for (int64_t j = 0; j < across; j++) {
            Block *block = rows_are_depth ? &room[j * down + i] : &room[i * across + j];
            if (rows_are_depth) pair_rows(&matrix, i * BLOCK, j * BLOCK, block);
            else pair_columns(&matrix, i * BLOCK, j * BLOCK, block);
            if (orientation == TRANSPOSED) transpose_squares(block);
        }
    }
    if (rows_are_depth) return (Operand){room, matrix.columns, matrix.rows};
    return (Operand){room, matrix.rows, matrix.columns};
}

#define MOST_NEXT 3

/* What the caller will touch next. It is fetched during a product, a row at a time. */
typedef struct {
    Matrix matrices[MOST_NEXT];
} Next;

static const Matrix NOTHING = {0};

INLINE void fetch_row(const Matrix *matrix, int64_t row) {
    const char *end = address(matrix, row, matrix->columns);
    for (const char *line = address(matrix, row, 0); line < end; line += LINE) fetch_line(line);
}

/* Spreads the rows of a Next evenly over a known number of calls. */
typedef struct {
    const Matrix *matrix;
    int64_t row, all_rows, all_calls, owed;
} Fetcher;

INLINE Fetcher start_fetching(const Next *next, int64_t calls) {
    Fetcher fetcher = {.matrix = next->matrices, .all_calls = calls};
    for (int i = 0; i < MOST_NEXT; i++) fetcher.all_rows += next->matrices[i].rows;
    return fetcher;
}

INLINE void fetch_share(Fetcher *fetcher) {
    fetcher->owed += fetcher->all_rows;
    for (; fetcher->owed >= fetcher->all_calls; fetcher->owed -= fetcher->all_calls) {
        for (; fetcher->row == fetcher->matrix->rows; fetcher->row = 0) fetcher->matrix++;
        fetch_row(fetcher->matrix, fetcher->row++);
    }
}
