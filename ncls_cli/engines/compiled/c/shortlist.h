/* The output layer, with its softmax and its best tokens. Logits exist only a chunk at a time. */
#pragma once
#include "linear.h"

#define CHUNK 256                    /* tokens */
#define CHUNK_STRIDE (CHUNK + LANES) /* or all rows would fall into a few sets of the cache */

typedef struct {
    float logit;
    int32_t token;
} Candidate;

typedef struct {
    float peak, sum; /* of a chunk's logits, and of exp(logit - peak) */
} Mass;

typedef struct {
    const uint8_t *is_banned; /* by token, the same for all rows: a search may ban thousands */
    const int64_t *repeats;
    Mass *masses; /* one for each chunk, so that their sum does not depend on the threads */
    const int64_t *watched;
    float *watched_logits;
    float gates[2];
} Row;

/* Into a falling list. Of two equal logits, the earlier stays ahead. */
INLINE void offer(Candidate *best, int64_t count, Candidate new) {
    if (!(new.logit > best[count - 1].logit)) return;
    int64_t place = count - 1;
    for (; place > 0 && new.logit > best[place - 1].logit; place--) best[place] = best[place - 1];
    best[place] = new;
}

static void open_gates(Row *own, int64_t row, const Bonus *bonus) {
    for (int i = 0; bonus && i < 2; i++)
        own->gates[i] = bonus->scale / (1 + expf(-bonus->gates[2 * row + i]));
}

/* `cursor` is how far this thread has read the row's entries. */
INLINE void add_bonus(const Bonus *bonus, const Row *own, int64_t row, int64_t *cursor,
                      int64_t first, float *logits) {
    const int64_t *bounds = bonus->bounds + 2 * (row / bonus->beam);
    const Entry *entry = bonus->entries + bounds[0] + *cursor, *end = bonus->entries + bounds[1];
    const float *attention = bonus->attention + row * bonus->longest;
    while (entry < end && entry->token < first) entry++;
    for (; entry < end && entry->token < first + CHUNK; entry++)
        logits[entry->token - first] +=
            attention[entry->place] * own->gates[entry->translates] * entry->strength;
    *cursor = entry - bonus->entries - bounds[0];
}

INLINE void forbid(const Row *own, const Rules *rules, int64_t first, float *restrict logits) {
    const uint8_t *is_banned = own->is_banned + first;
    for (int i = 0; i < CHUNK; i++) logits[i] = is_banned[i] ? -INFINITY : logits[i];
    for (int64_t i = 0; i < rules->repeat_count; i++)
        if ((uint64_t)(own->repeats[i] - first) < CHUNK) logits[own->repeats[i] - first] = -INFINITY;
}

INLINE void read_chunk(Row *own, const Rules *rules, int64_t first, float *logits, Candidate *best,
                       int64_t count) {
    if (rules->renormalize) forbid(own, rules, first, logits);
    for (int64_t i = 0; i < rules->watched_count; i++)
        if ((uint64_t)(own->watched[i] - first) < CHUNK)
            own->watched_logits[i] = logits[own->watched[i] - first];
    floats peaks = splat(-3e38f), other_peaks = peaks, sum = splat(0);
    UNROLLED for (int i = 0; i < CHUNK; i += 2 * LANES) {
        peaks = larger(peaks, load(logits + i));
        other_peaks = larger(other_peaks, load(logits + i + LANES));
    }
    const float peak = largest(larger(peaks, other_peaks));
    for (int i = 0; i < CHUNK; i += LANES) sum += exponential(load(logits + i) - peak);
    own->masses[first / CHUNK] = (Mass){peak, total(sum)};
    if (!(peak > best[count - 1].logit)) return;
    forbid(own, rules, first, logits);
    for (int i = 0; i < CHUNK; i += LANES) {
        unsigned lanes = above(load(logits + i), splat(best[count - 1].logit));
        for (; lanes; lanes &= lanes - 1) {
            const int place = i + __builtin_ctz(lanes);
            offer(best, count, (Candidate){logits[place], first + place});
        }
    }
}

static float log_total(const Mass *masses, int64_t count) {
    float peak = -INFINITY, sum = 0;
    for (int64_t i = 0; i < count; i++) peak = masses[i].peak > peak ? masses[i].peak : peak;
    for (int64_t i = 0; i < count; i++)
        if (masses[i].peak - peak > -30 || isnan(masses[i].sum))
            sum += masses[i].sum * expf(masses[i].peak - peak);
    return peak + logf(sum);
}

int ncls_shortlist(const Linear *layer, int64_t rows, const float *states, const Bonus *bonus,
                   const Rules *rules, int64_t count, int64_t *tokens, float *log_probs,
                   float *watched, int threads) {
    const int64_t chunks = round_up(layer->outputs, CHUNK) / CHUNK, height = least(rows, BLOCK);
    const Quantized bytes = allocate_quantized(rows, layer->inputs, threads);
    Row *all = allocate(rows * sizeof(Row));
    Mass *masses = allocate(rows * chunks * sizeof(Mass));
    uint8_t *is_banned = calloc(chunks, CHUNK);
    Candidate *best = allocate(threads * rows * count * sizeof(Candidate));
    float *logits = allocate(threads * height * CHUNK_STRIDE * sizeof(float));
    const int allocated = bytes.bytes && all && masses && is_banned && best && logits;
    if (!allocated) goto release;

    for (int64_t i = 0; i < threads * rows * count; i++) best[i] = (Candidate){-INFINITY, 0};
    for (int64_t i = 0; i < rules->banned_count; i++)
        if ((uint64_t)rules->banned[i] < (uint64_t)layer->outputs) is_banned[rules->banned[i]] = 1;
    for (int64_t row = 0; row < rows; row++) {
        all[row] = (Row){.is_banned = is_banned,
                         .repeats = rules->repeats + row * rules->repeat_count,
                         .masses = masses + row * chunks,
                         .watched = rules->watched + row * rules->watched_count,
                         .watched_logits = watched + row * rules->watched_count};
        open_gates(all + row, row, bonus);
    }
#pragma omp parallel num_threads(threads)
    {
        float *own_logits = logits + omp_get_thread_num() * height * CHUNK_STRIDE;
        Candidate *own_best = best + omp_get_thread_num() * rows * count;
        quantize(layer, rows, states, &bytes);
        start_products(rows);
        for (int64_t top = 0; top < rows; top += BLOCK) {
            const int64_t block = least(BLOCK, rows - top);
            int64_t cursors[BLOCK] = {0};
#pragma omp for schedule(static) nowait
            for (int64_t first = 0; first < layer->outputs; first += CHUNK) {
                const int64_t size = least(CHUNK, layer->outputs - first);
                for (int64_t i = 0; i < size; i += TILE)
                    apply_tile(layer, &bytes, top, block, first + i, own_logits + i, CHUNK_STRIDE);
                for (int64_t i = 0, row = top; i < block; i++, row++) {
                    float *chunk = own_logits + i * CHUNK_STRIDE;
                    for (int64_t beyond = size; beyond < CHUNK; beyond++) chunk[beyond] = -INFINITY;
                    if (bonus) add_bonus(bonus, all + row, row, cursors + i, first, chunk);
                    read_chunk(all + row, rules, first, chunk, own_best + row * count, count);
                }
            }
        }
        finish_products(rows);
    }
    for (int64_t row = 0; row < rows; row++) {
        Candidate *merged = best + row * count;
        for (int thread = 1; thread < threads; thread++)
            for (int64_t i = 0; i < count; i++)
                offer(merged, count, merged[thread * rows * count + i]);
        const float normalizer = log_total(all[row].masses, chunks);
        for (int64_t i = 0; i < rules->watched_count; i++) all[row].watched_logits[i] -= normalizer;
        for (int64_t i = 0; i < count; i++) {
            tokens[row * count + i] = merged[i].token;
            log_probs[row * count + i] = merged[i].logit - normalizer;
        }
    }
release:
    free(bytes.bytes), free(all), free(masses), free(is_banned), free(best), free(logits);
    return allocated ? 0 : -1;
}
