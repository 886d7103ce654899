/* The interface of the training kernels. library.py describes the same to ctypes.
 *
 * A product's operands are rounded to bf16, as under torch's autocast. Arrays are dense and
 * row-major, and strides count elements. A function gives 0, or -1 if it could not allocate its
 * scratch memory. Each runs on the calling thread alone.
 */
#pragma once
#include "../../../engines/compiled/c/vectors.h"

#define TRAINING_INTERFACE_VERSION 1

typedef struct {
    void *data;
    int64_t rows, columns, stride;
    int64_t is_float; /* else it is bf16 */
} Matrix;

/* outputs = before(inputs) @ weight.T + bias, where `before` is a norm, a ReLU or nothing. */
typedef struct {
    Matrix weight;     /* (outputs, inputs), with inputs a multiple of 32 */
    const float *bias; /* or NULL */
    Norm norm;
    int64_t rectifies;
} Projection;

/* `weight` has its rows rounded up to 32. The others start at zero, and `bias` may be NULL. */
typedef struct {
    float *weight, *bias, *norm_weight, *norm_bias;
} Gradients;

typedef struct {
    int64_t texts, heads, head_width; /* which is a multiple of 16 */
    int64_t causal;
    const int64_t *lengths; /* of each text's keys, without their padding, or NULL */
    const float *turns;     /* (length, head_width / 2, 2) cosines and sines, or NULL */
} Attention;

/* Each is (texts * length, heads * head_width). */
typedef struct {
    Matrix query, key, value;
} Projected;

/* The bonus of copying.py, and room for its gradients. */
typedef struct {
    int64_t source, entries;
    const int64_t *texts;   /* (rows): which text each row belongs to */
    const int64_t *tokens;  /* (texts, source, entries) */
    const float *strengths; /* the same */
    const float *attention; /* (rows, source) */
    const float *gates;     /* (rows, 2): for the first entry, and for the others */
    float *grad_attention, *grad_gates;
} Copying;

/* TRAINING_INTERFACE_VERSION if this processor can run these kernels, and otherwise 0. */
PUBLIC int ncls_probe(void);

/* `residual`, unless it is NULL, is added to the outputs. */
PUBLIC int ncls_project(const Projection *layer, const Matrix *inputs, const Matrix *residual,
                        const Matrix *outputs);

PUBLIC int ncls_project_backward(const Projection *layer, const Matrix *inputs,
                                 const Matrix *grad_outputs, const Matrix *grad_inputs,
                                 const Gradients *gradients);

PUBLIC int ncls_attention(const Attention *attention, const Projected *inputs,
                          const Matrix *outputs);

PUBLIC int ncls_attention_backward(const Attention *attention, const Projected *inputs,
                                   const Matrix *grad_outputs, const Projected *grad_inputs);

/* Replaces the logits with the gradient of their label-smoothed cross-entropy. Adds that loss to
 * losses[0], and the plain one to losses[1]. `copying` may be NULL. */
PUBLIC int ncls_cross_entropy(const Matrix *logits, const int64_t *labels, float smoothing,
                              const Copying *copying, double *losses);
