/* A decoder's self-attention for one step. Each beam has its own list of the slots that it reads.
 *
 * A slot has every head's key, and then every head's value, each rounded up to STRIP halves.
 */
#pragma once
#include "attention.h"

INLINE void attend_row(const int64_t width, int64_t head_count, const float *projected,
                       const int32_t *ancestors, int64_t length, half *slots, float *scores,
                       float *outputs) {
    const int64_t padded_width = round_up(width, STRIP), side = head_count * padded_width;
    const int64_t padded_length = round_up(length, LANES);
    half *own = slots + ancestors[length - 1] * 2 * side;
    for (int64_t part = 0; part < 2 * head_count; part++) {
        const float *from = projected + (head_count + part) * width;
        for (int64_t i = 0; i < width; i += LANES)
            store_halves(own + part * padded_width + i, load_some(from + i, width - i, 0));
    }
    for (int64_t step = 0; step < length; step++) {
        const half *keys = slots + ancestors[step] * 2 * side;
        const half *later = slots + ancestors[least(step + 2, length - 1)] * 2 * side;
        for (int64_t head = 0; head < head_count; head++) {
            const float *query = projected + head * width;
            floats sum = splat(0);
            for (int64_t i = 0; i < width; i += LANES) {
                const int64_t place = head * padded_width + i;
                if (i % (LINE / sizeof(half)) == 0) {
                    fetch_line(later + place);
                    fetch_line(keys + side + place);
                }
                sum = fmadd(load_some(query + i, width - i, 0), load_halves(keys + place), sum);
            }
            scores[head * padded_length + step] = total(sum);
        }
    }
    for (int64_t head = 0; head < head_count; head++) {
        float *weights = scores + head * padded_length;
        const float share = soften(weights, length, 1 / sqrtf(width));
        for (int64_t i = 0; i < width; i += 4 * LANES) {
            const int vectors = least(4, (width - i + LANES - 1) / LANES);
            floats sums[4] = {0};
            for (int64_t step = 0; step < length; step++) {
                const half *values = slots + (ancestors[step] * 2 + 1) * side + head * padded_width;
                UNROLLED for (int v = 0; v < 4; v++)
                    if (v < vectors)
                        sums[v] = fmadd(splat(weights[step]), load_halves(values + i + v * LANES),
                                        sums[v]);
            }
            UNROLLED for (int v = 0; v < 4; v++)
                if (v < vectors)
                    store_some(outputs + head * width + i + v * LANES, width - i - v * LANES,
                               sums[v] * share);
        }
    }
}

int ncls_attend_to_ancestors(const Heads *heads, int64_t rows, const float *projected,
                             const int32_t *ancestry, int64_t length, half *slots, float *outputs,
                             int threads) {
    const int64_t size = heads->count * round_up(length, STRIP);
    const int64_t width = heads->count * heads->width;
    float *scratch = allocate(threads * size * sizeof(float));
    if (!scratch) return -1;
#pragma omp parallel for num_threads(threads) schedule(static)
    for (int64_t row = 0; row < rows; row++) {
#define ATTEND(head_width)                                                                       \
    attend_row(head_width, heads->count, projected + row * 3 * width, ancestry + row * length, \
               length, slots, scratch + omp_get_thread_num() * size, outputs + row * width)
        if (heads->width == 64) ATTEND(64); /* nearly every model's, so its loops are unrolled */
        else ATTEND(heads->width);
    }
    free(scratch);
    return 0;
}
