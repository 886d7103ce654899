/* From floats to bytes: signed ones for weights, and 0 to 255 less INPUT_OFFSET for inputs. */
#pragma once
#include "vectors.h"

#define TILE 32  /* rows and outputs that are multiplied together */
#define DEPTH 64 /* inputs, likewise */
#define BAND 16  /* rows that are stored together */
#define NORM_EPSILON 1e-5f

/* Rows of inputs, each of which is lows[row] + steps[row] * its bytes. */
typedef struct {
    uint8_t *bytes; /* (rows / BAND, depth / DEPTH, BAND, DEPTH), as AMX reads them */
    float *steps, *lows;
    float *spare; /* a row of floats for each thread */
    int64_t depth;
} Quantized;

/* One allocation, which freeing `bytes` releases. */
static Quantized allocate_quantized(int64_t rows, int64_t inputs, int threads) {
    const int64_t depth = round_up(inputs, DEPTH), padded = round_up(rows, TILE);
    uint8_t *bytes = allocate(padded * depth + (2 * padded + threads * depth) * sizeof(float));
    if (!bytes) return (Quantized){0};
    float *steps = (float *)(bytes + padded * depth);
    return (Quantized){bytes, steps, steps + padded, steps + 2 * padded, depth};
}

INLINE uint8_t *row_bytes(const Quantized *rows, int64_t row) {
    return rows->bytes + row / BAND * BAND * rows->depth + row % BAND * DEPTH;
}

static void normalize(const Norm *norm, const float *from, float *to, int64_t width) {
    floats sum = splat(0), squares = splat(0);
    for (int64_t i = 0; i < width; i += LANES) sum += load_some(from + i, width - i, 0);
    const float mean = total(sum) / width;
    for (int64_t i = 0; i < width; i += LANES) {
        floats centred = load_some(from + i, width - i, mean) - mean;
        squares = fmadd(centred, centred, squares);
    }
    const float scale = 1 / sqrtf(total(squares) / width + NORM_EPSILON);
    for (int64_t i = 0, left = width; left > 0; i += LANES, left -= LANES) {
        floats scaled = (load_some(from + i, left, 0) - mean) * scale;
        floats weight = load_some(norm->weight + i, left, 0);
        store_some(to + i, left, fmadd(scaled, weight, load_some(norm->bias + i, left, 0)));
    }
}

static void quantize_row(const Linear *layer, const float *from, const Quantized *to, int64_t row) {
    const int64_t width = layer->inputs;
    if (layer->before.weight) {
        float *normalized = to->spare + omp_get_thread_num() * to->depth;
        normalize(&layer->before, from, normalized, width);
        from = normalized;
    }
    floats lows = splat(from[0]), highs = lows;
    floats poison = splat(0); /* NaN once any value is not finite, which bytes could not say */
    for (int64_t i = 0; i < width; i += LANES) {
        floats values = load_some(from + i, width - i, from[0]);
        lows = smaller(lows, values), highs = larger(highs, values);
        poison = fmadd(values, splat(0), poison);
    }
    const float low = -largest(-lows), step = fmaxf((largest(highs) - low) / 255, 1e-25f);
    to->steps[row] = step, to->lows[row] = low + total(poison);
    if (INPUT_OFFSET) to->lows[row] += INPUT_OFFSET * step;
    uint8_t *bytes = row_bytes(to, row);
    const float scale = 1 / step;
    for (uint64_t i = 0; i < (uint64_t)width; i += LANES) {
        floats scaled = (load_some(from + i, width - i, low) - low) * scale;
        integers rounded = subtract_integers(to_integers(scaled), splat_integer(INPUT_OFFSET));
        store_low_bytes(bytes + i / DEPTH * BAND * DEPTH + i % DEPTH, rounded);
    }
}

/* Called by all the threads of a parallel region. */
static void quantize(const Linear *layer, int64_t rows, const float *from, const Quantized *to) {
#pragma omp for schedule(static)
    for (int64_t row = 0; row < rows; row++)
        quantize_row(layer, from + row * layer->inputs, to, row);
}

/* What a unit of one output's weights is worth, or NaN if any is not finite.
 *
 * On x86 without VNNI, four products are summed in 16 bits: those of inputs 0, 1, 4 and 5 of each
 * eight, or of the other four. So their weights of either sign must sum to at most 128, after
 * rounding. That costs about one bit. */
static float weight_step(const float *weights, int64_t width) {
    floats peaks = splat(1e-25f), poison = splat(0);
    for (int64_t i = 0; i < width; i += LANES) {
        floats values = load_some(weights + i, width - i, 0);
        poison = fmadd(values, splat(0), poison);
#if FULL_WEIGHTS
        peaks = larger(peaks, magnitude(values) * (1.f / 127));
#else
        for (int sign = 0; sign < 2; sign++, values = -values) {
            floats positive = larger(splat(0), values);
            floats pairs = positive + swap_pairs(positive);
            peaks = larger(peaks, (pairs + swap_fours(pairs)) * (1.f / 126));
        }
#endif
    }
    return largest(peaks) + total(poison);
}

int ncls_pack(const Linear *layer, const float *weights) {
    const int64_t width = layer->inputs, depth = round_up(width, DEPTH);
    int8_t *bytes = calloc(depth, 1);
    if (!bytes) return -1;
    for (int64_t output = 0; output < layer->outputs; output++, weights += width) {
        const float step = weight_step(weights, width), scale = 1 / step;
        floats sum = splat(0);
        for (int64_t i = 0; i < width; i += LANES) {
            integers rounded = to_integers(load_some(weights + i, width - i, 0) * scale);
            store_low_bytes(bytes + i, rounded);
            sum += to_floats(rounded);
        }
        layer->steps[output] = step, layer->sums[output] = step * total(sum);
        int8_t *column = layer->weights + output / TILE * TILE * depth + output % TILE * 4;
        for (int64_t i = 0; i < width; i += 4) memcpy(column + i * TILE, bytes + i, 4);
    }
    free(bytes);
    return 0;
}
