/* Attention, one head of one text at a time. The backward pass works out the weights anew. */
#pragma once
#include "multiply.h"

typedef struct {
    Matrix query, key;   /* (length, head width), where they are rotated */
    Matrix weights;      /* (queries, keys) */
    Matrix grad_weights; /* the same */
    Matrix sums;         /* (length, head width) */
    Block *left, *right;
} Room;

static Room reserve_room(Scratch *scratch, const Attention *attention, const Projected *inputs) {
    const int64_t queries = inputs->query.rows / attention->texts;
    const int64_t keys = inputs->key.rows / attention->texts;
    const int64_t longest = queries > keys ? queries : keys, width = attention->head_width;
    return (Room){
        reserve_bf16(scratch, queries, width),
        reserve_bf16(scratch, keys, width),
        reserve_floats(scratch, queries, keys),
        reserve_floats(scratch, queries, keys),
        reserve_floats(scratch, longest, width),
        reserve_blocks(scratch, longest, longest + width),
        reserve_blocks(scratch, longest, width),
    };
}

INLINE Matrix head_of(const Attention *attention, const Matrix *all, int64_t text, int64_t head) {
    const int64_t length = all->rows / attention->texts, width = attention->head_width;
    return part(all, text * length, length, head * width, width);
}

INLINE Projected heads_of(const Attention *attention, const Projected *all, int64_t text,
                          int64_t head) {
    return (Projected){head_of(attention, &all->query, text, head),
                       head_of(attention, &all->key, text, head),
                       head_of(attention, &all->value, text, head)};
}

/* `next` is what the caller will touch afterwards. */
INLINE void product(Matrix left, const enum orientation left_way, Matrix right,
                    const enum orientation right_way, Matrix sums, Matrix next, const Room *room) {
    multiply(pack(left, LEFT, left_way, room->left), pack(right, RIGHT, right_way, room->right),
             sums, REPLACE, (Next){{next}});
}

/* A gradient turns back, with a `direction` of -1. */
static void rotate(Matrix from, const float *turns, float direction, Matrix to) {
    for (int64_t row = 0; row < to.rows; row++) {
        for (int64_t column = 0; column < to.columns; column += LANES) {
            floats values = read_floats(&from, row, column);
            if (turns) {
                const floats turn = load(turns + row * to.columns + column);
                const floats across = swap_pairs(values) * repeat_odds(turn) * splat(direction);
                values = subtract_add(values, repeat_evens(turn), across);
            }
            write_floats(&to, row, column, values);
        }
    }
}

/* Of the first `seen` scores. The rest, up to `size`, become zeros. */
INLINE void softmax(float *scores, int64_t seen, int64_t size, float scale) {
    floats most = splat(-INFINITY), sums = splat(0);
    for (int64_t key = 0; key < seen; key += LANES)
        most = larger_where(first_lanes(seen - key), most, load(scores + key));
    most = splat(largest(most));
    for (int64_t key = 0; key < size; key += LANES) {
        const floats power = exponential((load(scores + key) - most) * splat(scale));
        const floats kept = only(first_lanes(seen - key), power);
        store(scores + key, kept);
        sums += kept;
    }
    const floats share = splat(1 / total(sums));
    for (int64_t key = 0; key < seen; key += LANES) store(scores + key, load(scores + key) * share);
}

/* Fills the room's weights. From here on, the head's query and key are the rotated ones. */
static void weigh(const Attention *attention, int64_t text, Projected *head, const Room *room) {
    if (attention->turns) {
        rotate(head->query, attention->turns, 1, room->query);
        rotate(head->key, attention->turns, 1, room->key);
        head->query = room->query;
        head->key = room->key;
    }
    product(head->query, AS_IS, head->key, TRANSPOSED, room->weights, head->value, room);
    const int64_t keys = head->key.rows;
    const int64_t length = attention->lengths ? attention->lengths[text] : keys;
    const float scale = 1 / sqrtf(attention->head_width);
    for (int64_t row = 0; row < head->query.rows; row++) {
        const int64_t seen = attention->causal ? least(length, row + 1) : length;
        softmax((float *)address(&room->weights, row, 0), seen, keys, scale);
    }
}

int ncls_attention(const Attention *attention, const Projected *inputs, const Matrix *outputs) {
    Scratch scratch = {0};
    const Room room = reserve_room(&scratch, attention, inputs);
    if (scratch.failed) return release(&scratch);
    start_products();
    for (int64_t text = 0; text < attention->texts; text++) {
        for (int64_t index = 0; index < attention->heads; index++) {
            Projected head = heads_of(attention, inputs, text, index);
            const Matrix to = head_of(attention, outputs, text, index);
            weigh(attention, text, &head, &room);
            product(room.weights, AS_IS, head.value, AS_IS, room.sums, to, &room);
            copy(room.sums, to);
        }
    }
    end_products();
    return release(&scratch);
}

/* Turns the gradient of the weights into that of the products that they were made from. */
static void softmax_backward(Matrix weights, Matrix grads, float scale) {
    for (int64_t row = 0; row < weights.rows; row++) {
        const float *weight = (float *)address(&weights, row, 0);
        float *grad = (float *)address(&grads, row, 0);
        floats sums = splat(0);
        for (int64_t key = 0; key < weights.columns; key += LANES)
            sums = fmadd(load(weight + key), load(grad + key), sums);
        const floats mean = splat(total(sums));
        for (int64_t key = 0; key < weights.columns; key += LANES)
            store(grad + key, load(weight + key) * (load(grad + key) - mean) * splat(scale));
    }
}

static void head_backward(const Attention *attention, Projected head, Matrix grad_output,
                          Projected grads, const Room *room) {
    product(room->weights, TRANSPOSED, grad_output, AS_IS, room->sums, grads.value, room);
    copy(room->sums, grads.value);

    product(grad_output, AS_IS, head.value, TRANSPOSED, room->grad_weights, NOTHING, room);
    softmax_backward(room->weights, room->grad_weights, 1 / sqrtf(attention->head_width));

    product(room->grad_weights, AS_IS, head.key, AS_IS, room->sums, grads.query, room);
    rotate(room->sums, attention->turns, -1, grads.query);

    product(room->grad_weights, TRANSPOSED, head.query, AS_IS, room->sums, grads.key, room);
    rotate(room->sums, attention->turns, -1, grads.key);
}

int ncls_attention_backward(const Attention *attention, const Projected *inputs,
                            const Matrix *grad_outputs, const Projected *grad_inputs) {
    Scratch scratch = {0};
    const Room room = reserve_room(&scratch, attention, inputs);
    if (scratch.failed) return release(&scratch);
    start_products();
    for (int64_t text = 0; text < attention->texts; text++) {
        for (int64_t index = 0; index < attention->heads; index++) {
            Projected head = heads_of(attention, inputs, text, index);
            weigh(attention, text, &head, &room);
            head_backward(attention, head, head_of(attention, grad_outputs, text, index),
                          heads_of(attention, grad_inputs, text, index), &room);
        }
    }
    end_products();
    return release(&scratch);
}
