/* Matrix products of bf16, in AMX's tiles. int16.h defines the same names. */
#pragma once
#include "blocks.h"

static void start_products(void) {
    static const struct {
        uint8_t palette, unused[15];
        uint16_t row_bytes[16];
        uint8_t rows[16];
    } shapes = {1, {0}, {64, 64, 64, 64, 64, 64, 64, 64}, {16, 16, 16, 16, 16, 16, 16, 16}};
    _tile_loadconfig(&shapes);
}

static void end_products(void) { _tile_release(); }

INLINE Operand pack(Matrix matrix, const enum side side, const enum orientation orientation,
                    Block *room) {
    return lay_out(matrix, side, orientation, room);
}

/* Writes whole blocks of `sums`, which are floats. */
static void multiply(Operand left, Operand right, Matrix sums, enum summing summing, Next next) {
    const int64_t stride = sums.stride * sizeof(float), steps = count_blocks(left.depth);
    const int64_t down = count_blocks(left.size), across = count_blocks(right.size);
    Fetcher fetcher = start_fetching(&next, down * across * steps);
    __asm__ volatile("" ::: "memory"); /* GCC does not know that these instructions touch it */
    for (int64_t i = 0; i < down; i++) {
        for (int64_t j = 0; j < across; j++) {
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
                fetch_share(&fetcher);
            }
            _tile_stored(0, upper, stride);
            _tile_stored(1, upper + 16, stride);
            _tile_stored(2, lower, stride);
            _tile_stored(3, lower + 16, stride);
        }
    }
    __asm__ volatile("" ::: "memory");
}
