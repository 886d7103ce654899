/* Sums of products of bytes, for a tile of rows and outputs. */
#pragma once
#include "quantization.h"

#define HEIGHT (REGISTERS / 4) /* rows whose sums, two vectors for each, stay in registers */
#define GROUP (TILE * 4)       /* bytes of weights for four inputs */

typedef int32_t Sums[TILE][TILE];

INLINE void multiply_in_registers(const int height, const uint8_t *bytes, const int8_t *weights,
                                  int64_t depth, int32_t *to, Prefetcher *ahead) {
    integers sums[HEIGHT][2];
    UNROLLED for (int row = 0; row < height; row++) sums[row][0] = sums[row][1] = splat_integer(0);
    for (int64_t done = 0; done < depth; done += DEPTH, bytes += BAND * DEPTH) {
        prefetch(ahead);
#pragma GCC unroll 2
        for (int input = 0; input < DEPTH; input += 8, weights += 2 * GROUP) {
            const int8_t *beside = weights + 4 * LANES;
            const integers left[2] = {load_integers(weights), load_integers(weights + GROUP)};
            const integers right[2] = {load_integers(beside), load_integers(beside + GROUP)};
            UNROLLED for (int row = 0; row < height; row++) {
                const Inputs inputs = load_inputs(bytes + row * DEPTH + input);
                sums[row][0] = add_products(sums[row][0], inputs, left);
                sums[row][1] = add_products(sums[row][1], inputs, right);
            }
        }
    }
    UNROLLED for (int row = 0; row < height; row++) {
        *(integers *)(to + row * TILE) = sums[row][0];
        *(integers *)(to + row * TILE + LANES) = sums[row][1];
    }
}

#ifdef __AMX_INT8__
/* A matrix register multiplies 16 rows in the time that vectors take for one or two. */
INLINE int uses_matrices(int64_t rows) { return rows > 4; }

static void start_products(int64_t rows) {
    static const struct {
        uint8_t palette, unused[15];
        uint16_t row_bytes[16];
        uint8_t rows[16];
    } shapes = {1, {0}, {64, 64, 64, 64, 64, 64, 64, 64}, {16, 16, 16, 16, 16, 16, 16, 16}};
    if (uses_matrices(rows)) _tile_loadconfig(&shapes);
}

static void finish_products(int64_t rows) {
    if (uses_matrices(rows)) _tile_release();
}

/* Registers 0 to 3 hold sums, 4 and 5 inputs, and 6 and 7 weights. */
INLINE void multiply_in_matrices(const int two_bands, const uint8_t *bytes, const int8_t *weights,
                                 int64_t depth, Sums sums, Prefetcher *ahead) {
    __asm__ volatile("" ::: "memory"); /* GCC does not know that these instructions touch it */
    _tile_zero(0);
    _tile_zero(1);
    _tile_zero(2);
    _tile_zero(3);
    for (int64_t done = 0; done < depth; done += DEPTH) {
        _tile_loadd(6, weights + done * TILE, GROUP);
        _tile_stream_loadd(4, bytes + done * BAND, DEPTH);
        _tile_dpbusd(0, 4, 6);
        _tile_loadd(7, weights + done * TILE + GROUP / 2, GROUP);
        _tile_dpbusd(1, 4, 7);
        if (two_bands) {
            _tile_stream_loadd(5, bytes + (depth + done) * BAND, DEPTH);
            _tile_dpbusd(2, 5, 6);
            _tile_dpbusd(3, 5, 7);
        }
        prefetch(ahead);
    }
    _tile_stored(0, &sums[0][0], sizeof *sums);
    _tile_stored(1, &sums[0][BAND], sizeof *sums);
    if (two_bands) {
        _tile_stored(2, &sums[BAND][0], sizeof *sums);
        _tile_stored(3, &sums[BAND][BAND], sizeof *sums);
    }
    __asm__ volatile("" ::: "memory");
}
#else
INLINE int uses_matrices(int64_t rows) { return (void)rows, 0; }
static void start_products(int64_t rows) { (void)rows; }
static void finish_products(int64_t rows) { (void)rows; }
#endif

/* Fetches the next tile's weights in the time that multiplying these rows by this tile takes. */
INLINE Prefetcher next_tile(const int8_t *weights, int64_t depth, int64_t rows) {
    const int64_t passes = uses_matrices(rows) ? round_up(rows, TILE) / TILE
                                               : round_up(rows, HEIGHT) / HEIGHT * 16 / LANES;
    const int64_t lines = TILE * DEPTH / LINE;
    return (Prefetcher){(uintptr_t)weights + TILE * depth, (lines + passes - 1) / passes};
}

/* Up to TILE rows, from `first` on. Sums for the padding beyond them are meaningless. */
INLINE void multiply(const Quantized *inputs, int64_t first, int64_t rows, const int8_t *weights,
                     Sums sums, Prefetcher *ahead) {
    const int64_t depth = inputs->depth;
#ifdef __AMX_INT8__
    if (uses_matrices(rows)) {
        const uint8_t *bytes = row_bytes(inputs, first);
        if (rows > BAND) multiply_in_matrices(1, bytes, weights, depth, sums, ahead);
        else multiply_in_matrices(0, bytes, weights, depth, sums, ahead);
        return;
    }
#endif
    for (int64_t row = 0; row < rows; row += HEIGHT) {
        const uint8_t *bytes = row_bytes(inputs, first + row);
        for (int output = 0; output < TILE; output += 2 * LANES) {
            const int8_t *own = weights + 4 * output;
            int32_t *to = &sums[row][output];
            if (rows - row <= HEIGHT / 2)
                multiply_in_registers(HEIGHT / 2, bytes, own, depth, to, ahead);
            else multiply_in_registers(HEIGHT, bytes, own, depth, to, ahead);
        }
    }
}
