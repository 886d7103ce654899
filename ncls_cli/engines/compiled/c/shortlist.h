/* The output layer, with its softmax and its best tokens. Logits exist only a chunk at a time. */
#pragma once
#include "linear.h"

#define CHUNK 256                    /* tokens */
#define CHUNK_STRIDE (CHUNK + LANES) /* or all rows would fall into a few sets of the cache */
#define WEIGHTIEST 8                 /* tokens whose exact logits go into the softmax's total */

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
        if ((uint64_t)(own->repeats[i] - first) < CHUNK)
            logits[own->repeats[i] - first] = -INFINITY;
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

static float dot(const float *a, const float *b, int64_t width) {
    floats sum = splat(0);
    for (int64_t i = 0; i < width; i += LANES)
        sum = fmadd(load_some(a + i, width - i, 0), load_some(b + i, width - i, 0), sum);
    return total(sum);
}

/* One output's stored weights, as floats. `to` has room for whole vectors. */
static void read_stored(const Linear *layer, int64_t output, float *to) {
    const Stored *stored = &layer->stored;
    const int64_t width = layer->inputs, first = output * width;
    if (!stored->halves) {
        const float scale = stored->scales[output];
        for (int64_t i = 0; i < width; i++) to[i] = stored->bytes[first + i] * scale;
        return;
    }
    int64_t i = 0;
    for (; i + LANES <= width; i += LANES) store(to + i, load_halves(stored->halves + first + i));
    half rest[LANES] = {0};
    memcpy(rest, stored->halves + first + i, (width - i) * sizeof(half));
    store(to + i, load_halves(rest));
}

/* What add_bonus gives one token. */
static float bonus_of(const Bonus *bonus, const Row *own, int64_t row, int32_t token) {
    const int64_t *bounds = bonus->bounds + 2 * (row / bonus->beam);
    int64_t low = bounds[0], high = bounds[1];
    while (low < high) {
        const int64_t middle = (low + high) / 2;
        if (bonus->entries[middle].token < token) low = middle + 1;
        else high = middle;
    }
    const float *attention = bonus->attention + row * bonus->longest;
    const Entry *entry = bonus->entries + low, *end = bonus->entries + bounds[1];
    float sum = 0;
    for (; entry < end && entry->token == token; entry++)
        sum += attention[entry->place] * own->gates[entry->translates] * entry->strength;
    return sum;
}

/* One row of the output layer, for computing some of its logits in floats. */
typedef struct {
    const Linear *layer;
    const Bonus *bonus;
    const Row *own;
    int64_t row;
    const float *state; /* after the layer's norm */
    float shared;       /* its product with the centre, which the int8 logits lack too */
    float *weights;     /* room for one token's, and a spare vector */
} ExactRow;

static float exact_logit(const ExactRow *exact, int32_t token) {
    const Linear *layer = exact->layer;
    read_stored(layer, token, exact->weights);
    const float product = dot(exact->state, exact->weights, layer->inputs) - exact->shared;
    const float bonus = exact->bonus ? bonus_of(exact->bonus, exact->own, exact->row, token) : 0;
    return product + layer->bias[token] + bonus;
}

/* Gives the listed tokens their exact logits, sorts them again, and returns the new log total.
 * Only the first few count towards it, so that a score does not depend on the list's length. */
static float rescore_listed(const ExactRow *exact, Candidate *best, int64_t count,
                            float normalizer) {
    float weightiest[WEIGHTIEST], others = 1, peak = normalizer;
    int64_t done = 0;
    for (; done < count && best[done].logit > -INFINITY; done++) {
        const Candidate again = {exact_logit(exact, best[done].token), best[done].token};
        if (done < WEIGHTIEST) {
            others -= expf(best[done].logit - normalizer);
            weightiest[done] = again.logit, peak = fmaxf(peak, again.logit);
        }
        best[done].logit = -INFINITY;
        offer(best, done + 1, again);
    }
    float sum = fmaxf(others, 0) * expf(normalizer - peak);
    for (int64_t i = 0; i < least(done, WEIGHTIEST); i++) sum += expf(weightiest[i] - peak);
    return peak + logf(sum);
}

/* The logit to give a watched token. One that is not listed is still in the total with its int8
 * logit, and may be most of it if it is banned. So it is scored against a total of its own. */
static float rescore_watched(const ExactRow *exact, const Candidate *best, int64_t count,
                             Candidate rough, float normalizer) {
    for (int64_t i = 0; i < count && best[i].logit > -INFINITY; i++)
        if (best[i].token == rough.token) return best[i].logit;
    const float others = 1 - expf(rough.logit - normalizer);
    if (others <= 0) return normalizer;
    const float logit = exact_logit(exact, rough.token), peak = fmaxf(logit, normalizer);
    const float sum = others * expf(normalizer - peak) + expf(logit - peak);
    return logit - (peak - normalizer) - logf(sum);
}

/* The output layer makes much of int8's error, and only a few of its tokens matter. So those that
 * are listed or watched are scored again in floats. `scratch` has room for two ExactRow.weights. */
static float rescore(const Linear *layer, const float *state, const Bonus *bonus, const Row *own,
                     int64_t row, int64_t watched_count, Candidate *best, int64_t count,
                     float normalizer, float *scratch) {
    const int64_t width = layer->inputs;
    if (layer->before.weight) {
        normalize(&layer->before, state, scratch, width);
        state = scratch;
    }
    const float shared = dot(state, layer->stored.centre, width);
    const ExactRow exact = {layer, bonus, own, row, state, shared, scratch + width + LANES};
    normalizer = rescore_listed(&exact, best, count, normalizer);
    for (int64_t i = 0; i < watched_count; i++) {
        const int64_t token = own->watched[i];
        float *logit = own->watched_logits + i;
        if ((uint64_t)token < (uint64_t)layer->outputs && *logit > -INFINITY)
            *logit = rescore_watched(&exact, best, count, (Candidate){*logit, token}, normalizer);
    }
    return normalizer;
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
    float *scratch = allocate(2 * (layer->inputs + LANES) * sizeof(float));
    const int allocated = bytes.bytes && all && masses && is_banned && best && logits && scratch;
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
        float normalizer = log_total(all[row].masses, chunks);
        if (layer->stored.halves || layer->stored.bytes)
            normalizer = rescore(layer, states + row * layer->inputs, bonus, all + row, row,
                                 rules->watched_count, merged, count, normalizer, scratch);
        for (int64_t i = 0; i < rules->watched_count; i++) all[row].watched_logits[i] -= normalizer;
        for (int64_t i = 0; i < count; i++) {
            tokens[row * count + i] = merged[i].token;
            log_probs[row * count + i] = merged[i].logit - normalizer;
        }
    }
release:
    free(bytes.bytes), free(all), free(masses), free(is_banned), free(best), free(logits);
    free(scratch);
    return allocated ? 0 : -1;
}
