/* A linear layer, with its norm, activation and residual, in one pass. */
#pragma once
#include "products.h"

#define BLOCK 256 /* rows that stay in the cache while the weights pass by */

INLINE floats activate(const int activation, floats x) {
    switch (activation) {
    case RELU:
        return larger(splat(0), x);
    case GELU: { /* by Abramowitz and Stegun's formula 7.1.26 for the error function */
        floats z = magnitude(x) * 0.707106781f, t = 1 / fmadd(z, splat(0.3275911f), splat(1));
        floats series = fmadd(t, splat(1.061405429f), splat(-1.453152027f));
        series = fmadd(series, t, splat(1.421413741f));
        series = fmadd(series, t, splat(-0.284496736f));
        series = fmadd(series, t, splat(0.254829592f));
        return larger(splat(0), x) - magnitude(x) * 0.5f * series * t * exponential(-z * z);
    }
    case SILU:
        return x / (1 + exponential(smaller(splat(60), -x)));
    default:
        return x;
    }
}

INLINE void rescale(const int activation, const int adds, const int64_t width, const Linear *layer,
                    int64_t output, const float *row_steps, const float *row_lows, int64_t rows,
                    Sums sums, float *to, int64_t stride) {
    floats steps[TILE / LANES], weight_sums[TILE / LANES], bias[TILE / LANES];
    UNROLLED for (int v = 0; v < TILE / LANES; v++) {
        steps[v] = load(layer->steps + output + v * LANES);
        weight_sums[v] = load(layer->sums + output + v * LANES);
        bias[v] = load(layer->bias + output + v * LANES);
    }
    for (int64_t row = 0; row < rows; row++, to += stride) {
        const floats step = splat(row_steps[row]), low = splat(row_lows[row]);
        UNROLLED for (int v = 0; v < TILE / LANES; v++) {
            const int64_t left = width - v * LANES;
            if (left <= 0) break;
            floats products = to_floats(load_integers(&sums[row][v * LANES]));
            floats values = fmadd(products * steps[v], step, fmadd(low, weight_sums[v], bias[v]));
            values = activate(activation, values);
            if (adds) values += load_some(to + v * LANES, left, 0);
            store_some(to + v * LANES, left, values);
        }
    }
}

/* The tile of outputs that starts at `output`, for rows from `first` on. `to` is its corner. */
static void apply_tile(const Linear *layer, const Quantized *inputs, int64_t first, int64_t rows,
                       int64_t output, float *to, int64_t stride) {
    _Alignas(LINE) Sums sums;
    const int8_t *weights = layer->weights + output * inputs->depth;
    const int64_t width = least(TILE, layer->outputs - output);
    Prefetcher ahead = next_tile(weights, inputs->depth, rows);
    for (int64_t row = first; row < first + rows; row += TILE, to += TILE * stride) {
        const int64_t height = least(TILE, first + rows - row);
        multiply(inputs, row, height, weights, sums, &ahead);
/* With constants for arguments, each usual case gets a loop with no branch in it. */
#define RESCALE(activation, adds, width)                                                       \
    rescale(activation, adds, width, layer, output, inputs->steps + row, inputs->lows + row, \
            height, sums, to, stride)
        if (width < TILE || layer->activation > RELU)
            RESCALE(layer->activation, layer->adds, width);
        else if (layer->activation == RELU) RESCALE(RELU, layer->adds, TILE);
        else if (layer->adds) RESCALE(IDENTITY, 1, TILE);
        else RESCALE(IDENTITY, 0, TILE);
    }
}

int ncls_linear(const Linear *layer, int64_t rows, const float *inputs, float *outputs,
                int threads) {
    const Quantized bytes = allocate_quantized(least(rows, BLOCK), layer->inputs, threads);
    if (!bytes.bytes) return -1;
    const int64_t width = layer->outputs;
#pragma omp parallel num_threads(threads)
    {
        start_products(rows);
        for (int64_t first = 0; first < rows; first += BLOCK) {
            const int64_t height = least(BLOCK, rows - first);
            float *to = outputs + first * width;
            quantize(layer, height, inputs + first * layer->inputs, &bytes);
#pragma omp for schedule(static)
            for (int64_t output = 0; output < width; output += TILE)
                apply_tile(layer, &bytes, 0, height, output, to + output, width);
            if (layer->after.weight) {
#pragma omp for schedule(static) nowait
                for (int64_t row = 0; row < height; row++)
                    normalize(&layer->after, to + row * width, to + row * width, width);
            }
        }
        finish_products(rows);
    }
    free(bytes.bytes);
    return 0;
}
