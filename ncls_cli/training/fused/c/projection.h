/* A linear layer with what comes before and after it, a panel at a time, which stays in cache. */
#pragma once
#include "multiply.h"

#define PANEL 256 /* rows, and outputs */
#define NORM_EPSILON 1e-5f

typedef struct {
    floats mean, scale; /* the scale is one over the standard deviation */
} Moments;

INLINE Moments moments_of(const Matrix *inputs, int64_t row) {
    floats sums = splat(0), squares = splat(0);
    for (int64_t column = 0; column < inputs->columns; column += LANES)
        sums += read_floats(inputs, row, column);
    const floats mean = splat(total(sums) / inputs->columns);
    for (int64_t column = 0; column < inputs->columns; column += LANES) {
        const floats centred = read_floats(inputs, row, column) - mean;
        squares = fmadd(centred, centred, squares);
    }
    return (Moments){mean, splat(1 / sqrtf(total(squares) / inputs->columns + NORM_EPSILON))};
}

INLINE floats standardized(const Matrix *inputs, int64_t row, int64_t column, Moments moments) {
    return (read_floats(inputs, row, column) - moments.mean) * moments.scale;
}

/* The inputs as the weights meet them: in `room`, unless nothing comes before. */
static Matrix prepare(const Projection *layer, Matrix inputs, Matrix room) {
    const Norm norm = layer->norm;
    room.rows = inputs.rows;
    if (norm.weight) {
        for (int64_t row = 0; row < inputs.rows; row++) {
            const Moments moments = moments_of(&inputs, row);
            for (int64_t column = 0; column < inputs.columns; column += LANES) {
                const floats standard = standardized(&inputs, row, column, moments);
                write_floats(&room, row, column,
                             fmadd(standard, load(norm.weight + column), load(norm.bias + column)));
            }
        }
        return room;
    }
    if (!layer->rectifies) return inputs;
    for (int64_t row = 0; row < inputs.rows; row++) {
        for (int64_t column = 0; column < inputs.columns; column += 2 * LANES) {
            /* A negative bf16 is a negative integer too. */
            const integers given = read_bf16(&inputs, row, column), zeros = splat_integer(0);
            store((float *)address(&room, row, column), (floats)V(max_epi16)(given, zeros));
        }
    }
    return room;
}

/* The panel of rows after this one. */
INLINE Matrix following(const Matrix *matrix, int64_t row, int64_t columns) {
    return row + PANEL < matrix->rows ? part(matrix, row + PANEL, PANEL, 0, columns) : NOTHING;
}

static void finish(Matrix sums, const float *bias, Matrix residual, Matrix outputs) {
    const Matrix offsets = {(void *)bias, 1, outputs.columns, 0, 1};
    for (int64_t row = 0; row < outputs.rows; row++) {
        for (int64_t column = 0; column < outputs.columns; column += LANES) {
            floats values = load((float *)sums.data + row * sums.stride + column);
            if (bias) values += read_floats(&offsets, 0, column);
            if (residual.data) values += read_floats(&residual, row, column);
            write_floats(&outputs, row, column, values);
        }
    }
}

int ncls_project(const Projection *layer, const Matrix *inputs, const Matrix *residual,
                 const Matrix *outputs) {
    const int64_t depth = inputs->columns, size = outputs->columns;
    Scratch scratch = {0};
    Block *weight_room = reserve_blocks(&scratch, size, depth);
    Block *input_room = reserve_blocks(&scratch, PANEL, depth);
    const Matrix prepared = reserve_bf16(&scratch, PANEL, depth);
    const Matrix sums = reserve_floats(&scratch, PANEL, PANEL);
    if (scratch.failed) return release(&scratch);
    start_products();
    const Operand weights = pack(layer->weight, RIGHT, TRANSPOSED, weight_room);
    for (int64_t row = 0; row < inputs->rows; row += PANEL) {
        const Matrix some = prepare(layer, part(inputs, row, PANEL, 0, depth), prepared);
        const Operand left = pack(some, LEFT, AS_IS, input_room);
        for (int64_t first = 0; first < size; first += PANEL) {
            const Matrix to = part(outputs, row, PANEL, first, PANEL);
            const Operand right = {weights.blocks + first / BLOCK * count_blocks(depth),
                                   to.columns, depth};
            const Matrix added = residual ? part(residual, row, PANEL, first, PANEL) : NOTHING;
            const Matrix later = first + PANEL < size ? NOTHING : following(inputs, row, depth);
            multiply(left, right, sums, REPLACE, (Next){{to, added, later}});
            finish(sums, layer->bias ? layer->bias + first : NULL, added, to);
        }
    }
    end_products();
    return release(&scratch);
}

static void add_rows(Matrix matrix, float *totals) {
    const Matrix to = {totals, 1, matrix.columns, 0, 1};
    for (int64_t column = 0; column < matrix.columns; column += LANES) {
        floats sums = read_floats(&to, 0, column);
        for (int64_t row = 0; row < matrix.rows; row++) sums += read_floats(&matrix, row, column);
        write_floats(&to, 0, column, sums);
    }
}

static void norm_backward(Norm norm, Matrix inputs, Matrix grad_normed, Matrix grad_inputs,
                          const Gradients *gradients) {
    const int64_t width = inputs.columns;
    for (int64_t row = 0; row < inputs.rows; row++) {
        const float *given = (float *)address(&grad_normed, row, 0);
        const Moments moments = moments_of(&inputs, row);
        floats sums = splat(0), products = splat(0);
        for (int64_t column = 0; column < width; column += LANES) {
            const floats standard = standardized(&inputs, row, column, moments);
            const floats grad = load(given + column), weighted = grad * load(norm.weight + column);
            float *weight = gradients->norm_weight + column, *bias = gradients->norm_bias + column;
            store(weight, fmadd(grad, standard, load(weight)));
            store(bias, grad + load(bias));
            sums += weighted;
            products = fmadd(weighted, standard, products);
        }
        /* A change of the row's mean or of its spread would be normalized away. */
        const floats shift = splat(total(sums) / width), spread = splat(total(products) / width);
        for (int64_t column = 0; column < width; column += LANES) {
            const floats weighted = load(given + column) * load(norm.weight + column);
            const floats along = spread * standardized(&inputs, row, column, moments);
            write_floats(&grad_inputs, row, column, (weighted - shift - along) * moments.scale);
        }
    }
}

static void relu_backward(Matrix inputs, Matrix grad_rectified, Matrix grad_inputs) {
    for (int64_t row = 0; row < inputs.rows; row++) {
        for (int64_t column = 0; column < inputs.columns; column += LANES) {
            const Mask passed = positive(read_floats(&inputs, row, column));
            const float *given = (float *)grad_rectified.data + row * grad_rectified.stride;
            write_floats(&grad_inputs, row, column, load_only(passed, given + column));
        }
    }
}

int ncls_project_backward(const Projection *layer, const Matrix *inputs,
                          const Matrix *grad_outputs, const Matrix *grad_inputs,
                          const Gradients *gradients) {
    const int64_t width = inputs->columns, size = grad_outputs->columns;
    const Matrix grad_weights = {gradients->weight, size, width, width, 1};
    Scratch scratch = {0};
    Block *weight_room = reserve_blocks(&scratch, size, width);
    Block *input_room = reserve_blocks(&scratch, PANEL, width);
    Block *grad_room = reserve_blocks(&scratch, PANEL, PANEL);
    const Matrix prepared = reserve_bf16(&scratch, PANEL, width);
    const Matrix sums = reserve_floats(&scratch, PANEL, width);
    if (scratch.failed) return release(&scratch);
    start_products();
    for (int64_t row = 0; row < inputs->rows; row += PANEL) {
        const Matrix some = part(inputs, row, PANEL, 0, width);
        const Matrix to = part(grad_inputs, row, PANEL, 0, width);
        const Operand seen = pack(prepare(layer, some, prepared), RIGHT, AS_IS, input_room);
        for (int64_t first = 0; first < size; first += PANEL) {
            const Matrix grad = part(grad_outputs, row, PANEL, first, PANEL);
            const Operand weights = {weight_room + first / BLOCK * count_blocks(width), width,
                                     grad.columns};
            if (row == 0)
                pack(part(&layer->weight, first, PANEL, 0, width), RIGHT, AS_IS, weights.blocks);
            const Matrix grad_weight = part(&grad_weights, first, PANEL, 0, width);
            multiply(pack(grad, LEFT, AS_IS, grad_room), weights, sums, first ? ADD : REPLACE,
                     (Next){{grad_weight}});
            if (gradients->bias) add_rows(grad, gradients->bias + first);
            Next next = {{to, following(inputs, row, width), following(grad_outputs, row, PANEL)}};
            if (first + PANEL < size)
                next = (Next){{part(grad_outputs, row, PANEL, first + PANEL, PANEL)}};
            multiply(pack(grad, LEFT, TRANSPOSED, grad_room), seen, grad_weight,
                     row ? ADD : REPLACE, next);
        }
        if (layer->norm.weight) norm_backward(layer->norm, some, sums, to, gradients);
        else if (layer->rectifies) relu_backward(some, sums, to);
        else copy(sums, to);
    }
    end_products();
    return release(&scratch);
}
