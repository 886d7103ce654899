/* The interface of the int8 kernels. library.py describes the same to ctypes.
 *
 * Arrays are dense and row-major unless a stride is given, and strides count elements. A function
 * that returns int gives 0, or -1 if it could not allocate its scratch memory. No row's result
 * depends on the other rows of a call, or on the number of threads.
 */
#pragma once
#include <stdint.h>

#define INTERFACE_VERSION 2
#define PUBLIC __attribute__((visibility("default")))

typedef uint16_t half; /* IEEE float16 */

enum activation { IDENTITY, RELU, GELU, SILU };

typedef struct {
    const float *weight, *bias; /* NULL where there is no norm */
} Norm;

/* A layer's weights as they are stored, which are finer than those that it multiplies with. */
typedef struct {
    const half *halves;  /* (outputs, inputs), or NULL */
    const int8_t *bytes; /* the same, where there are no halves. NULL if there is neither. */
    const float *scales; /* of each output's bytes */
    const float *centre; /* the row that was taken from each before it was packed */
} Stored;

/* outputs = after(activation(before(inputs) @ weights.T + bias) + outputs if `adds`) */
typedef struct {
    int64_t inputs, outputs;
    int8_t *weights; /* (outputs / 32, inputs / 4, 32, 4), with inputs rounded up to 64 */
    float *steps;    /* what one unit of each output's weights is worth */
    float *sums;     /* of each output's weights. Like steps and bias, rounded up to 32 outputs. */
    const float *bias;
    Norm before, after;
    int64_t activation, adds;
    Stored stored; /* only ncls_shortlist reads it */
} Linear;

/* One text's queries, and where its keys and values are. */
typedef struct {
    int64_t first_query, queries;
    int64_t first_key, keys; /* in a memory, each text starts at a multiple of 16 tokens */
} Span;

typedef struct {
    int64_t count, width;
} Heads;

/* One of a source token's lexicon entries. */
typedef struct {
    int32_t token, place, translates;
    float strength;
} Entry;

/* The bonus of copying.py. Each text has `beam` rows. */
typedef struct {
    const Entry *entries;
    const int64_t *bounds;  /* (texts, 2): each text's entries, which are in order of token */
    const float *attention; /* (rows, longest) */
    const float *gates;     /* (rows, 2), before their sigmoid */
    int64_t beam, longest;
    float scale;
} Bonus;

typedef struct {
    const int64_t *banned;  /* for every row */
    const int64_t *repeats; /* (rows, repeat_count), with -1 for none */
    const int64_t *watched; /* (rows, watched_count) */
    int64_t banned_count, repeat_count, watched_count;
    int64_t renormalize; /* the others share out the probability of the forbidden tokens */
} Rules;

/* INTERFACE_VERSION if this processor can run this build, and otherwise 0. */
PUBLIC int ncls_probe(void);

/* Fills the layer's weights, steps and sums, which must hold zeros. */
PUBLIC int ncls_pack(const Linear *layer, const float *weights);

PUBLIC int ncls_linear(const Linear *layer, int64_t rows, const float *inputs, float *outputs,
                       int threads);

/* Rotates the first `heads` of each row by turns[position], which is (cosine, sine) pairs. */
PUBLIC void ncls_rotate(const Heads *heads, int64_t rows, float *states, int64_t stride,
                        const float *turns, const int64_t *positions);

/* Lays out keys and values for the next two functions. A span's queries say which rows it has.
 * A memory has 2 * heads->count * (heads->width rounded up to 16) halves for each token. */
PUBLIC void ncls_remember(const Heads *heads, const Span *spans, int64_t texts, const float *keys,
                          const float *values, int64_t stride, half *memory, int threads);

PUBLIC int ncls_attend(const Heads *heads, const Span *spans, int64_t texts, const float *queries,
                       int64_t stride, const half *memory, float *outputs, int threads);

/* The attention weights of a single head, as (rows, longest). */
PUBLIC int ncls_weigh(const Heads *heads, const Span *spans, int64_t texts, const float *queries,
                      const half *memory, float *weights, int64_t longest);

/* One step of self-attention. Each row of `projected` has a query, a key and a value. The last two
 * are stored in the slot that ends its row of `ancestry`, which is (rows, length). A slot is as
 * large as a token of a memory. */
PUBLIC int ncls_attend_to_ancestors(const Heads *heads, int64_t rows, const float *projected,
                                    const int32_t *ancestry, int64_t length, half *slots,
                                    float *outputs, int threads);

/* The output layer: each row's `count` best tokens that are allowed, the best first, and their log
 * probabilities. `watched` gets those of the rules' watched tokens. `bonus` may be NULL.
 * Where the layer has its stored weights, the listed and watched tokens are scored in floats. */
PUBLIC int ncls_shortlist(const Linear *layer, int64_t rows, const float *states,
                          const Bonus *bonus, const Rules *rules, int64_t count, int64_t *tokens,
                          float *log_probs, float *watched, int threads);
