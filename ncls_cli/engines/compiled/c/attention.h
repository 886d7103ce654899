/* Attention in float32, over keys and values in float16. No text is padded to another's length.
 *
 * In a memory, a text has each head's keys and then its values. Both are matrices in strips of 16
 * columns: keys are (tokens / 16, width, 16), and values (width / 16, tokens, 16).
 */
#pragma once
#include "vectors.h"

#define STRIP 16
#define QUERIES 4               /* that share each load of a key or a value */
#define VECTORS (REGISTERS / 8) /* of columns for each, so that all the sums stay in registers */

/* Halves for a text's keys of one head, and as many again for its values. */
INLINE int64_t head_size(const Heads *heads, const Span *span) {
    return round_up(span->keys, STRIP) * round_up(heads->width, STRIP);
}

INLINE int64_t head_start(const Heads *heads, const Span *span, int64_t head) {
    const int64_t before = span->first_key * heads->count * round_up(heads->width, STRIP);
    return 2 * (before + head * head_size(heads, span));
}

void ncls_rotate(const Heads *heads, int64_t rows, float *states, int64_t stride,
                 const float *turns, const int64_t *positions) {
    for (int64_t row = 0; row < rows; row++) {
        for (int64_t i = 0, left = heads->width; left > 0; i += LANES, left -= LANES) {
            floats turn = load_some(turns + positions[row] * heads->width + i, left, 0);
            floats cosines = repeat_evens(turn), sines = repeat_odds(turn);
            for (int64_t head = 0; head < heads->count; head++) {
                float *pairs = states + row * stride + head * heads->width + i;
                floats values = load_some(pairs, left, 0), swapped = swap_pairs(values);
                store_some(pairs, left, subtract_add(values, cosines, swapped * sines));
            }
        }
    }
}

/* Turns 8 by 8 halves, between rows that are STRIP apart. */
INLINE void transpose_eight(const half *from, half *to) {
    Eight rows[8], mixed[8];
    UNROLLED for (int i = 0; i < 8; i++) rows[i] = load_eight(from + i * STRIP);
    UNROLLED for (int round = 0; round < 3; round++) {
        UNROLLED for (int i = 0; i < 4; i++) {
            mixed[2 * i] = interleave_first(rows[i], rows[i + 4]);
            mixed[2 * i + 1] = interleave_last(rows[i], rows[i + 4]);
        }
        UNROLLED for (int i = 0; i < 8; i++) rows[i] = mixed[i];
    }
    UNROLLED for (int i = 0; i < 8; i++) store_eight(to + i * STRIP, rows[i]);
}

/* A square of STRIP by STRIP halves, with zeros beyond `rows` and `columns`. */
INLINE void store_square(const float *from, int64_t stride, int64_t rows, int64_t columns,
                         half *to) {
    memset(to, 0, STRIP * STRIP * sizeof *to);
    for (int64_t row = 0; row < least(rows, STRIP); row++)
        for (int64_t i = 0; i < least(columns, STRIP); i += LANES)
            store_halves(to + row * STRIP + i, load_some(from + row * stride + i, columns - i, 0));
}

void ncls_remember(const Heads *heads, const Span *spans, int64_t texts, const float *keys,
                   const float *values, int64_t stride, half *memory, int threads) {
    const int64_t width = heads->width, padded_width = round_up(width, STRIP);
    (void)threads; /* unused without OpenMP */
#pragma omp parallel for num_threads(threads) schedule(static, 1)
    for (int64_t task = 0; task < texts * heads->count; task++) {
        const Span *span = spans + task / heads->count;
        const int64_t head = task % heads->count, length = round_up(span->keys, STRIP);
        half *own_keys = memory + head_start(heads, span, head);
        half *own_values = own_keys + head_size(heads, span), square[STRIP * STRIP];
        for (int64_t token = 0; token < length; token += STRIP) {
            for (int64_t i = 0; i < width; i += STRIP) {
                const int64_t corner = (span->first_query + token) * stride + head * width + i;
                const int64_t rows = span->keys - token;
                store_square(values + corner, stride, rows, width - i,
                             own_values + i * length + token * STRIP);
                store_square(keys + corner, stride, rows, width - i, square);
                half *turned = own_keys + token * padded_width + i * STRIP;
                for (int y = 0; y < STRIP; y += 8)
                    for (int x = 0; x < STRIP; x += 8)
                        transpose_eight(square + y * STRIP + x, turned + x * STRIP + y);
            }
        }
    }
}

INLINE void multiply_columns(const int vectors, const float *const rows[QUERIES], int64_t depth,
                             const half *matrix, int64_t column, float *to, int64_t stride,
                             Prefetcher *ahead) {
    floats sums[QUERIES][VECTORS], loaded[VECTORS];
    const half *from[VECTORS];
    UNROLLED for (int v = 0; v < vectors; v++) {
        const int64_t own = column + v * LANES;
        from[v] = matrix + own / STRIP * STRIP * round_up(depth, STRIP) + own % STRIP;
        UNROLLED for (int row = 0; row < QUERIES; row++) sums[row][v] = splat(0);
    }
    uintptr_t next = ahead->next;
    const int64_t pace = ahead->lines ? vectors * LANES * sizeof(half) : 0;
    for (int64_t i = 0; i < depth; i++, next += pace) {
        UNROLLED for (int line = 0; line < vectors * LANES * 2; line += LINE)
            fetch_line((const void *)(next + line));
        UNROLLED for (int v = 0; v < vectors; v++) loaded[v] = load_halves(from[v] + i * STRIP);
        UNROLLED for (int row = 0; row < QUERIES; row++) {
            UNROLLED for (int v = 0; v < vectors; v++)
                sums[row][v] = fmadd(splat(rows[row][i]), loaded[v], sums[row][v]);
        }
    }
    ahead->next = next;
    UNROLLED for (int row = 0; row < QUERIES; row++) {
        UNROLLED for (int v = 0; v < vectors; v++)
            store(to + row * stride + column + v * LANES, sums[row][v]);
    }
}

/* (QUERIES, depth) floats times (depth, columns) halves. `columns` is a multiple of STRIP. */
static void multiply_strips(const float *const rows[QUERIES], int64_t depth, const half *matrix,
                            int64_t columns, float *to, Prefetcher *ahead) {
    int64_t column = 0;
    for (; column + VECTORS * LANES <= columns; column += VECTORS * LANES)
        multiply_columns(VECTORS, rows, depth, matrix, column, to, columns, ahead);
    for (; column + 2 * LANES <= columns; column += 2 * LANES)
        multiply_columns(2, rows, depth, matrix, column, to, columns, ahead);
    if (column < columns) multiply_columns(1, rows, depth, matrix, column, to, columns, ahead);
}

/* Makes `count` scores the numerators of their softmax, and returns one over the denominator.
 * There must be room for `count` rounded up to a vector. */
INLINE float soften(float *scores, int64_t count, float scale) {
    for (int64_t i = count; i % LANES; i++) scores[i] = -INFINITY;
    floats peaks = splat(-INFINITY), sum = splat(0);
    for (int64_t i = 0; i < count; i += LANES) peaks = larger(peaks, load(scores + i));
    const float peak = largest(peaks);
    for (int64_t i = 0; i < count; i += LANES) {
        floats numerators = exponential((load(scores + i) - peak) * scale);
        store(scores + i, numerators);
        sum += numerators;
    }
    return 1 / total(sum);
}

INLINE void store_scaled(float *to, const float *from, int64_t count, float scale) {
    for (int64_t i = 0; i < count; i += LANES)
        store_some(to + i, count - i, load(from + i) * scale);
}

/* One head of one text. With `weighs`, the outputs are the weights, and the values go unread. */
static void attend_head(const Heads *heads, const Span *span, const float *queries, int64_t stride,
                        const half *keys, int weighs, float *scratch, float *outputs,
                        int64_t output_stride) {
    const int64_t width = heads->width, size = head_size(heads, span);
    const int64_t length = round_up(span->keys, STRIP), padded_width = round_up(width, STRIP);
    float *scores = scratch, *mixed = scratch + QUERIES * length;
    for (int64_t first = 0; first < span->queries; first += QUERIES) {
        const int64_t count = least(QUERIES, span->queries - first);
        const int64_t row = span->first_query + first;
        const float *rows[QUERIES], *weights[QUERIES];
        float shares[QUERIES];
        for (int i = 0; i < QUERIES; i++) { /* the last query fills up the group */
            rows[i] = queries + (row + least(i, count - 1)) * stride;
            weights[i] = scores + least(i, count - 1) * length;
        }
        /* A decoder reads each key once a step, from main memory. */
        Prefetcher ahead = {(uintptr_t)(keys + (weighs ? 2 * size : size)), first == 0};
        multiply_strips(rows, width, keys, length, scores, &ahead);
        for (int i = 0; i < count; i++)
            shares[i] = soften(scores + i * length, span->keys, 1 / sqrtf(width));
        if (!weighs) multiply_strips(weights, span->keys, keys + size, padded_width, mixed, &ahead);
        for (int i = 0; i < count; i++) {
            float *to = outputs + (row + i) * output_stride;
            if (weighs) store_scaled(to, weights[i], span->keys, shares[i]);
            else store_scaled(to, mixed + i * padded_width, width, shares[i]);
        }
    }
}

static int64_t attention_scratch(const Heads *heads, const Span *spans, int64_t texts) {
    int64_t longest = 0;
    for (int64_t text = 0; text < texts; text++)
        if (spans[text].keys > longest) longest = spans[text].keys;
    return QUERIES * (round_up(longest, STRIP) + round_up(heads->width, STRIP));
}

int ncls_attend(const Heads *heads, const Span *spans, int64_t texts, const float *queries,
                int64_t stride, const half *memory, float *outputs, int threads) {
    const int64_t size = attention_scratch(heads, spans, texts);
    float *scratch = allocate(threads * size * sizeof(float));
    if (!scratch) return -1;
#pragma omp parallel for num_threads(threads) schedule(static)
    for (int64_t task = 0; task < texts * heads->count; task++) {
        const Span *span = spans + task / heads->count;
        const int64_t head = task % heads->count, column = head * heads->width;
        attend_head(heads, span, queries + column, stride, memory + head_start(heads, span, head),
                    0, scratch + omp_get_thread_num() * size, outputs + column,
                    heads->count * heads->width);
    }
    free(scratch);
    return 0;
}

int ncls_weigh(const Heads *heads, const Span *spans, int64_t texts, const float *queries,
               const half *memory, float *weights, int64_t longest) {
    float *scratch = allocate(attention_scratch(heads, spans, texts) * sizeof(float));
    if (!scratch) return -1;
    for (const Span *span = spans; span < spans + texts; span++)
        attend_head(heads, span, queries, heads->width, memory + head_start(heads, span, 0), 1,
                    scratch, weights, longest);
    free(scratch);
    return 0;
}
