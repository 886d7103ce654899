/* Label-smoothed cross-entropy and its gradient, with the copier's bonus, a row at a time. */
#pragma once
#include "matrices.h"

static void add_bonus(const Copying *copying, int64_t row, float *logits) {
    const float *attention = copying->attention + row * copying->source;
    const float *gates = copying->gates + 2 * row;
    int64_t entry = copying->texts[row] * copying->source * copying->entries;
    for (int64_t place = 0; place < copying->source; place++) {
        const float copies = attention[place] * gates[0], translates = attention[place] * gates[1];
        logits[copying->tokens[entry]] += copies * copying->strengths[entry];
        const int64_t end = entry + copying->entries;
        for (entry++; entry < end; entry++)
            logits[copying->tokens[entry]] += translates * copying->strengths[entry];
    }
}

static void bonus_backward(const Copying *copying, int64_t row, const float *grad_logits) {
    const float *attention = copying->attention + row * copying->source;
    const float *gates = copying->gates + 2 * row;
    float *grad_attention = copying->grad_attention + row * copying->source;
    float grad_gates[2] = {0, 0};
    int64_t entry = copying->texts[row] * copying->source * copying->entries;
    for (int64_t place = 0; place < copying->source; place++) {
        const float copies = grad_logits[copying->tokens[entry]] * copying->strengths[entry];
        float translates = 0;
        const int64_t end = entry + copying->entries;
        for (entry++; entry < end; entry++)
            translates += grad_logits[copying->tokens[entry]] * copying->strengths[entry];
        grad_attention[place] = copies * gates[0] + translates * gates[1];
        grad_gates[0] += copies * attention[place];
        grad_gates[1] += translates * attention[place];
    }
    memcpy(copying->grad_gates + 2 * row, grad_gates, sizeof grad_gates);
}

/* Replaces a row of logits with their gradient. */
static void row_loss(float *values, int64_t size, int64_t label, float smoothing, double *losses) {
    const float wanted = values[label];
    floats most = splat(-INFINITY), sums = splat(0), powers = splat(0);
    for (int64_t token = 0; token < size; token += LANES) {
        const Mask inside = first_lanes(size - token);
        most = larger_where(inside, most, load(values + token));
        sums = add_where(inside, sums, load(values + token));
    }
    const float highest = largest(most);
    for (int64_t token = 0; token < size; token += LANES) {
        const floats power = exponential(load(values + token) - splat(highest));
        powers = add_where(first_lanes(size - token), powers, power);
        store(values + token, power);
    }
    const float plain = highest + logf(total(powers)) - wanted;
    losses[0] += plain + smoothing * (wanted - total(sums) / size);
    losses[1] += plain;
    const floats share = splat(1 / total(powers)), uniform = splat(-smoothing / size);
    for (int64_t token = 0; token < size; token += LANES)
        store(values + token, fmadd(load(values + token), share, uniform));
    values[label] -= 1 - smoothing;
}

int ncls_cross_entropy(const Matrix *logits, const int64_t *labels, float smoothing,
                       const Copying *copying, double *losses) {
    const int64_t size = logits->columns;
    Scratch scratch = {0};
    const Matrix values = reserve_floats(&scratch, 1, size);
    if (scratch.failed) return release(&scratch);
    memset(values.data, 0, values.stride * sizeof(float));
    for (int64_t row = 0; row < logits->rows; row++) {
        const Matrix own = part(logits, row, 1, 0, size);
        copy(own, values);
        if (copying) add_bonus(copying, row, values.data);
        row_loss(values.data, size, labels[row], smoothing, losses);
        if (copying) bonus_backward(copying, row, values.data);
        copy(values, own);
    }
    return release(&scratch);
}
