/* Drives every kernel on seeded inputs, without Python, so that it can run under an emulator.
 *
 *   drive_kernels LIBRARY write FILE     keeps this build's results
 *   drive_kernels LIBRARY compare FILE   compares this build's results with those
 *   drive_kernels LIBRARY probe          prints what ncls_probe says
 *
 * The first two also check what needs no second build, such as that threads change no bit.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "kernels.h"

#define COUNT(array) (int)(sizeof(array) / sizeof *(array))
#define KERNEL(name) ((__typeof__(&name))dlsym(library, #name))
#define NEW(type, count) ((type *)guarded((count) * sizeof(type)))
#define DESCRIBE(...) snprintf(situation, sizeof situation, __VA_ARGS__)
#define THREADS 3

/* A tolerance is a share of the largest magnitude in the row. */
typedef struct {
    const char *name;
    double tolerance, worst;
    int64_t values;
} Kind;

enum { WHOLE, ROTATED, HALVES, TOKENS, LINEAR, NORMED, PACKED, ATTENDED, LOG_PROBS };
static Kind kinds[] = {
    [WHOLE] = {.name = "linear, on whole numbers"},
    [ROTATED] = {.name = "rotate"},
    [HALVES] = {.name = "keys and values in float16"},
    [TOKENS] = {.name = "shortlist's tokens"},
    /* Sums over vectors of another length are rounded in another order. */
    [ATTENDED] = {.name = "attend, weigh and ancestors", .tolerance = 5e-6},
    [LOG_PROBS] = {.name = "shortlist's log probabilities", .tolerance = 5e-6},
    /* Signed inputs count from the middle of their range, which changes the rounding too. */
    [LINEAR] = {.name = "linear", .tolerance = 1e-5},
    /* The last bit of a norm can move an input to the next byte. */
    [NORMED] = {.name = "linear, after a norm", .tolerance = 3e-3},
    /* Without VNNI, x86 rounds the weights more coarsely. */
    [PACKED] = {.name = "linear, on each build's own weights", .tolerance = 4e-2},
};

static void *library;
static FILE *results;
static int writes, full_weights;
static char situation[200];

static void require(int holds, const char *what) {
    if (holds) return;
    fprintf(stderr, "failed: %s (%s)\n", what, situation);
    exit(1);
}

/* Zeros that end at a page which cannot be touched, since no sanitizer runs under the emulator.
 * They are never freed: a whole run needs little. */
static void *guarded(size_t bytes) {
    const size_t page = sysconf(_SC_PAGESIZE), size = (bytes + page - 1) / page * page;
    char *all = mmap(NULL, size + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    require(all != MAP_FAILED && !mprotect(all + size, page, PROT_NONE), "there is memory");
    return all + size - bytes;
}

static int64_t round_up(int64_t count, int64_t unit) { return (count + unit - 1) / unit * unit; }

/* Its own generator, so that the inputs do not depend on the C library. No expression calls it
 * twice, since compilers for the two architectures evaluate arguments in different orders. */
static int64_t between(int64_t low, int64_t high) {
    static uint64_t state = 1;
    state = state * 6364136223846793005u + 1442695040888963407u;
    return low + (int64_t)(state >> 33) % (high - low + 1);
}

static float *random_floats(int64_t count, float low, float high) {
    float *values = NEW(float, count);
    for (int64_t i = 0; i < count; i++)
        values[i] = low + (high - low) * (between(0, 1 << 24) * 0x1p-24f);
    return values;
}

static float *copy_of(const float *values, int64_t count) {
    return memcpy(NEW(float, count), values, count * sizeof *values);
}

static int same(const float *a, const float *b, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        if (memcmp(a + i, b + i, sizeof *a) && !(isnan(a[i]) && isnan(b[i]))) return 0;
    return 1;
}

/* NaN and the infinities must be in the same places, whatever the tolerance. */
static void agree(int which, const float *ours, int64_t rows, int64_t width) {
    Kind *kind = kinds + which;
    const size_t count = rows * width;
    kind->values += count;
    if (writes) {
        require(fwrite(ours, sizeof *ours, count, results) == count, "the results are written");
        return;
    }
    float *theirs = NEW(float, count);
    require(fread(theirs, sizeof *theirs, count, results) == count, "the results are read");
    for (int64_t row = 0; row < rows; row++, ours += width, theirs += width) {
        double scale = 0;
        for (int64_t i = 0; i < width; i++)
            if (isfinite(theirs[i])) scale = fmax(scale, fabs(theirs[i]));
        for (int64_t i = 0; i < width; i++) {
            if (same(ours + i, theirs + i, 1)) continue;
            const double error = fabs((double)ours[i] - theirs[i]);
            if (!kind->tolerance || !(error <= kind->tolerance * scale)) {
                fprintf(stderr, "row %d, column %d: %.9g, not %.9g\n", (int)row, (int)i, ours[i],
                        theirs[i]);
                require(0, kind->name);
            }
            kind->worst = fmax(kind->worst, error / scale);
        }
    }
}

static void agree_on_halves(const half *halves, int64_t count) {
    float *bits = NEW(float, count);
    for (int64_t i = 0; i < count; i++) bits[i] = halves[i];
    agree(HALVES, bits, 1, count);
}

/* Linear layers */

static Linear empty_layer(int64_t inputs, int64_t outputs) {
    const int64_t padded = round_up(outputs, 32);
    Linear layer = {.inputs = inputs, .outputs = outputs};
    layer.weights = NEW(int8_t, padded * round_up(inputs, 64));
    layer.steps = NEW(float, padded), layer.sums = NEW(float, padded);
    layer.bias = NEW(float, padded);
    return layer;
}

static int8_t *weight_of(const Linear *layer, int64_t output, int64_t input) {
    const int64_t tile = output / 32 * 32 * round_up(layer->inputs, 64);
    return layer->weights + tile + input / 4 * 128 + output % 32 * 4 + input % 4;
}

/* Builds round weights differently, so this gives all the same bytes. Any can take up to 32. */
static Linear layer_of_bytes(int64_t inputs, int64_t outputs, int limit, int whole) {
    Linear layer = empty_layer(inputs, outputs);
    if (!whole) layer.bias = random_floats(round_up(outputs, 32), -1, 1);
    for (int64_t output = 0; output < outputs; output++) {
        int sum = 0;
        for (int64_t i = 0; i < inputs; i++)
            sum += *weight_of(&layer, output, i) = between(-limit, limit);
        layer.steps[output] = whole ? 1 : between(50, 150) * 1e-3f / sqrtf(inputs);
        layer.sums[output] = layer.steps[output] * sum;
    }
    return layer;
}

static Norm random_norm(int64_t width) {
    const float *weight = random_floats(width, 0.5f, 1.5f);
    return (Norm){weight, random_floats(width, -0.5f, 0.5f)};
}

static float *run_linear(const Linear *layer, int64_t rows, const float *inputs) {
    const int64_t width = layer->outputs;
    const float *residual = random_floats(rows * width, -1, 1);
    float *one = copy_of(residual, rows * width), *several = copy_of(residual, rows * width);
    require(!KERNEL(ncls_linear)(layer, rows, inputs, one, 1), "linear runs");
    require(!KERNEL(ncls_linear)(layer, rows, inputs, several, THREADS), "linear runs");
    require(same(one, several, rows * width), "threads change nothing in linear");
    for (int64_t row = rows - 1; row >= 0; row -= 1 + rows / 3) {
        float *alone = copy_of(residual + row * width, width);
        require(!KERNEL(ncls_linear)(layer, 1, inputs + row * layer->inputs, alone, 1), "it runs");
        require(same(alone, one + row * width, width), "a row is the same alone in linear");
    }
    return one;
}

/* Rows from 0 to 255 have a step of 1, so every sum is a whole number that a float holds. Inputs
 * halfway between two bytes show which way they are rounded. */
static void check_whole_numbers(int64_t rows, int64_t inputs, int64_t outputs, int widest) {
    const int limit = widest && full_weights ? 127 : 32;
    DESCRIBE("whole numbers to %d, %d by %d by %d", limit, (int)rows, (int)inputs, (int)outputs);
    const Linear layer = layer_of_bytes(inputs, outputs, limit, 1);
    float *states = NEW(float, rows * inputs);
    for (int64_t i = 0; i < rows * inputs; i++)
        states[i] = i % inputs == 0 ? 0 : i % inputs == inputs - 1 ? 255 : between(0, 510) / 2.f;
    const float *found = run_linear(&layer, rows, states);
    for (int64_t row = 0; row < rows; row++) {
        for (int64_t output = 0; output < outputs; output++) {
            int sum = 0;
            for (int64_t i = 0; i < inputs; i++)
                sum += (int)rintf(states[row * inputs + i]) * *weight_of(&layer, output, i);
            require(found[row * outputs + output] == sum, "the products are exact");
        }
    }
    if (!widest) agree(WHOLE, found, rows, outputs);
}

static void check_linear(int64_t rows, int64_t inputs, int64_t outputs) {
    Linear layer = layer_of_bytes(inputs, outputs, 32, 0);
    const Norm before = random_norm(inputs), after = random_norm(outputs);
    float *states = random_floats(rows * inputs, -2, 3);
    if (rows > 8) { /* rows that must neither be hidden nor spoil their neighbours */
        states[1 * inputs] = states[3 * inputs - 1] = NAN;
        states[3 * inputs + inputs / 2] = INFINITY;
        for (int64_t i = 0; i < inputs; i++) states[4 * inputs + i] = 0, states[5 * inputs + i] = 2;
        states[6 * inputs + 1] = 300; /* its outputs reach the exponential's limits */
    }
    for (int options = 0; options < 32; options++) {
        layer.activation = options & 3, layer.adds = options >> 2 & 1;
        layer.before = options & 8 ? before : (Norm){0};
        layer.after = options & 16 ? after : (Norm){0};
        DESCRIBE("options %d, %d by %d by %d", options, (int)rows, (int)inputs, (int)outputs);
        const float *found = run_linear(&layer, rows, states);
        for (int64_t i = outputs; rows > 8 && i < 4 * outputs; i++)
            require(isnan(found[i]), "a row that is not finite gives NaN");
        agree(layer.before.weight ? NORMED : LINEAR, found, rows, outputs);
    }
}

static void check_pack(int64_t rows, int64_t inputs, int64_t outputs) {
    DESCRIBE("packing %d by %d", (int)inputs, (int)outputs);
    const Linear layer = empty_layer(inputs, outputs);
    float *weights = random_floats(outputs * inputs, -1, 1);
    weights[0] = NAN, weights[2 * inputs - 1] = -INFINITY;
    memset(weights + 2 * inputs, 0, inputs * sizeof *weights);
    require(!KERNEL(ncls_pack)(&layer, weights), "pack runs");
    require(isnan(layer.steps[0]) && isnan(layer.steps[1]), "weights that are not finite show");
    for (int64_t output = 2; output < outputs; output++) {
        const float step = layer.steps[output];
        int sum = 0, peak = 0;
        for (int64_t i = 0; i < inputs; i++) {
            const int byte = *weight_of(&layer, output, i);
            require(byte == rintf(weights[output * inputs + i] * (1 / step)), "it is the nearest");
            sum += byte, peak = abs(byte) > peak ? abs(byte) : peak;
        }
        require(layer.sums[output] == step * sum, "the weights' sum is kept");
        require(!full_weights || output == 2 || peak == 127, "weights have the full range");
    }
    agree(PACKED, run_linear(&layer, rows, random_floats(rows * inputs, -2, 3)), rows, outputs);
}

/* Attention */

static void check_rotate(Heads heads) {
    DESCRIBE("rotating %d heads of %d", (int)heads.count, (int)heads.width);
    const int64_t positions[] = {3, 0, 6, 6, 1}, rows = COUNT(positions);
    const int64_t stride = heads.count * heads.width + 3;
    const float *turns = random_floats(7 * heads.width, -1, 1);
    float *states = random_floats(rows * stride, -2, 2), *alone = copy_of(states + stride, stride);
    KERNEL(ncls_rotate)(&heads, rows, states, stride, turns, positions);
    KERNEL(ncls_rotate)(&heads, 1, alone, stride, turns, positions + 1);
    require(same(alone, states + stride, stride), "a row is the same alone in rotate");
    agree(ROTATED, states, rows, stride);
}

static void check_attention(Heads heads) {
    DESCRIBE("attending with %d heads of %d", (int)heads.count, (int)heads.width);
    enum { TEXTS = 6, LONGEST = 70 };
    const int64_t lengths[TEXTS] = {1, 17, 5, LONGEST, 32, 3}, asked[TEXTS] = {2, 5, 1, 9, 4, 3};
    const int64_t width = heads.count * heads.width, stride = width + 5;
    Span stored[TEXTS], spans[TEXTS];
    int64_t tokens = 0, rows = 0, room = 0;
    for (int text = 0; text < TEXTS; text++) {
        stored[text] = (Span){tokens, lengths[text], room, lengths[text]};
        spans[text] = (Span){rows, asked[text], room, lengths[text]};
        tokens += lengths[text], rows += asked[text], room += round_up(lengths[text], 16);
    }
    const float *keys = random_floats(tokens * stride, -2, 2);
    float *values = random_floats(tokens * stride, -2, 2);
    float *queries = random_floats(rows * stride, -2, 2);
    /* Too large for float16, subnormal in it, and halfway between two of its numbers. */
    memcpy(values, (float[]){1e6f, -1e6f, 1e-6f, 1 + 0x1p-11f, 1 + 0x3p-11f}, 5 * sizeof(float));
    values[(tokens - 1) * stride] = queries[3 * stride] = NAN;

    const int64_t size = room * 2 * heads.count * round_up(heads.width, 16);
    half *memory = NEW(half, size), *again = memset(NEW(half, size), 0xff, size * sizeof(half));
    KERNEL(ncls_remember)(&heads, stored, TEXTS, keys, values, stride, memory, 1);
    KERNEL(ncls_remember)(&heads, stored, TEXTS, keys, values, stride, again, THREADS);
    require(!memcmp(memory, again, size * sizeof(half)), "threads change nothing in remember");
    agree_on_halves(memory, size);

    float *one = NEW(float, rows * width), *several = NEW(float, rows * width);
    require(!KERNEL(ncls_attend)(&heads, spans, TEXTS, queries, stride, memory, one, 1), "it runs");
    require(!KERNEL(ncls_attend)(&heads, spans, TEXTS, queries, stride, memory, several, THREADS),
            "attend runs");
    require(same(one, several, rows * width), "threads change nothing in attend");
    for (int text = 0; text < TEXTS; text++) {
        const int64_t row = spans[text].first_query + asked[text] / 2;
        const Span own = {0, 1, spans[text].first_key, lengths[text]};
        float *alone = NEW(float, width);
        require(!KERNEL(ncls_attend)(&heads, &own, 1, queries + row * stride, 0, memory, alone, 1),
                "attend runs");
        require(same(alone, one + row * width, width), "a row is the same alone in attend");
    }
    agree(ATTENDED, one, rows * heads.count, heads.width);

    if (heads.count > 1) return;
    float *weights = NEW(float, rows * LONGEST), *alone = NEW(float, LONGEST);
    const float *dense = random_floats(rows * width, -2, 2);
    const Span own = {0, 1, spans[3].first_key, LONGEST};
    const int64_t row = spans[3].first_query + 2;
    require(!KERNEL(ncls_weigh)(&heads, spans, TEXTS, dense, memory, weights, LONGEST), "it runs");
    require(!KERNEL(ncls_weigh)(&heads, &own, 1, dense + row * width, memory, alone, LONGEST),
            "weigh runs");
    require(same(alone, weights + row * LONGEST, LONGEST), "a row is the same alone in weigh");
    agree(ATTENDED, weights, rows, LONGEST);
}

static void check_ancestors(Heads heads) {
    enum { ROWS = 5, STEPS = 19 };
    const int64_t width = heads.count * heads.width;
    const int64_t size = ROWS * STEPS * 2 * heads.count * round_up(heads.width, 16);
    half *slots = NEW(half, size), *again = NEW(half, size);
    const int32_t *earlier = NULL;
    for (int length = 1; length <= STEPS; length++) {
        DESCRIBE("%d ancestors, %d heads of %d", length, (int)heads.count, (int)heads.width);
        int32_t *ancestry = NEW(int32_t, ROWS * length);
        for (int row = 0; row < ROWS; row++) {
            const int64_t parent = between(0, ROWS - 1);
            for (int step = 0; step < length - 1; step++)
                ancestry[row * length + step] = earlier[parent * (length - 1) + step];
            ancestry[row * length + length - 1] = (length - 1) * ROWS + row;
        }
        earlier = ancestry;
        float *projected = random_floats(ROWS * 3 * width, -2, 2), *alone = NEW(float, width);
        if (length == STEPS) projected[0] = NAN;
        float *one = NEW(float, ROWS * width), *several = NEW(float, ROWS * width);
        __typeof__(&ncls_attend_to_ancestors) attend = KERNEL(ncls_attend_to_ancestors);
        require(!attend(&heads, ROWS, projected, ancestry, length, slots, one, 1), "it runs");
        require(!attend(&heads, ROWS, projected, ancestry, length, again, several, THREADS) &&
                    !attend(&heads, 1, projected + 3 * width, ancestry + length, length, again,
                            alone, 1),
                "it runs");
        require(same(one, several, ROWS * width), "threads change nothing among ancestors");
        require(same(alone, one + width, width), "a row is the same alone among ancestors");
        agree(ATTENDED, one, ROWS * heads.count, heads.width);
    }
    agree_on_halves(slots, size);
}

/* The output layer */

enum { BEST = 7, SOURCE = 11, ENTRIES = 40, REPEATS = 3, END_TOKEN = 3 };

typedef struct {
    float *tokens, *log_probs; /* The end token's comes last in each row of the second. */
} Shortlist;

static Shortlist run_shortlist(const Linear *layer, int64_t rows, const float *states,
                               const Bonus *bonus, const Rules *rules, int threads) {
    int64_t *tokens = NEW(int64_t, rows * BEST);
    float *log_probs = NEW(float, rows * BEST), *ends = NEW(float, rows);
    int64_t *end_tokens = NEW(int64_t, rows);
    for (int64_t row = 0; row < rows; row++) end_tokens[row] = END_TOKEN;
    Rules watching = *rules;
    watching.watched = end_tokens, watching.watched_count = 1;
    require(!KERNEL(ncls_shortlist)(layer, rows, states, bonus, &watching, BEST, tokens, log_probs,
                                    ends, threads),
            "shortlist runs");
    const Shortlist list = {NEW(float, rows * BEST), NEW(float, rows * (BEST + 1))};
    for (int64_t row = 0; row < rows; row++) {
        for (int i = 0; i < BEST; i++) {
            list.tokens[row * BEST + i] = tokens[row * BEST + i];
            list.log_probs[row * (BEST + 1) + i] = log_probs[row * BEST + i];
        }
        list.log_probs[row * (BEST + 1) + BEST] = ends[row];
    }
    return list;
}

static int same_lists(Shortlist a, int64_t first, Shortlist b, int64_t rows) {
    return same(a.tokens + first * BEST, b.tokens, rows * BEST) &&
           same(a.log_probs + first * (BEST + 1), b.log_probs, rows * (BEST + 1));
}

static Bonus random_bonus(int64_t texts, int64_t beam, int64_t vocabulary) {
    Entry *entries = NEW(Entry, texts * ENTRIES);
    int64_t *bounds = NEW(int64_t, 2 * texts);
    for (int64_t text = 0; text < texts; text++) {
        bounds[2 * text] = text * ENTRIES, bounds[2 * text + 1] = (text + 1) * ENTRIES;
        for (int i = 0; i < ENTRIES; i++) {
            Entry *entry = entries + text * ENTRIES + i;
            entry->token = between(i * vocabulary, (i + 1) * vocabulary - 1) / ENTRIES;
            entry->place = between(0, SOURCE - 1);
            entry->translates = between(0, 1);
            entry->strength = between(1, 100) / 100.f;
        }
    }
    const float *attention = random_floats(texts * beam * SOURCE, 0, 1);
    const float *gates = random_floats(texts * beam * 2, -2, 2);
    return (Bonus){entries, bounds, attention, gates, beam, SOURCE, 12};
}

/* For zero and for values in the normal range of halves. It rounds towards zero. */
static half as_half(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return value == 0 ? 0 : (bits >> 16 & 0x8000) | (((bits & 0x7fffffff) >> 13) - (112 << 10));
}

/* Nearly the weights that the layer multiplies with, as a real layer's are. */
static Stored stored_weights(const Linear *layer, int as_halves) {
    const int64_t inputs = layer->inputs, count = layer->outputs * inputs;
    const float *centre = random_floats(inputs, -0.002f, 0.002f);
    half *halves = NEW(half, count);
    int8_t *bytes = NEW(int8_t, count);
    for (int64_t i = 0; i < count; i++) {
        bytes[i] = *weight_of(layer, i / inputs, i % inputs);
        halves[i] = as_half(bytes[i] * layer->steps[i / inputs]);
    }
    if (as_halves) return (Stored){.halves = halves, .centre = centre};
    return (Stored){.bytes = bytes, .scales = layer->steps, .centre = centre};
}

static void check_shortlist(int64_t texts, int64_t beam, int64_t inputs, int64_t vocabulary) {
    const int64_t rows = texts * beam, last = rows - 1;
    Linear layer = layer_of_bytes(inputs, vocabulary, 32, 0);
    if (beam > 1) layer.stored = stored_weights(&layer, beam == 3);
    const Bonus bonus = random_bonus(texts, beam, vocabulary);
    float *states = random_floats(rows * inputs, -2, 3);
    if (rows > 2) states[inputs] = NAN;
    /* The bans are of tokens that would have won, or they would show nothing. */
    const Shortlist unruled = run_shortlist(&layer, rows, states, NULL, &(Rules){0}, 1);
    const int64_t banned[] = {unruled.tokens[1], vocabulary - 1};
    int64_t *repeats = NEW(int64_t, rows * REPEATS);
    for (int64_t i = 0; i < rows * REPEATS; i++)
        repeats[i] = i % REPEATS == 1 ? -1 : unruled.tokens[i / REPEATS * BEST + i % REPEATS];

    for (int options = 0; options < 8; options++) {
        DESCRIBE("options %d, %d rows of %d tokens", options, (int)rows, (int)vocabulary);
        const int copies = options & 1, bans = options >> 1 & 1;
        Rules rules = {banned, repeats, NULL, bans * COUNT(banned), bans * REPEATS, 0, options >> 2};
        const Bonus *given = copies ? &bonus : NULL;
        const Shortlist one = run_shortlist(&layer, rows, states, given, &rules, 1);
        const Shortlist several = run_shortlist(&layer, rows, states, given, &rules, THREADS);
        require(same_lists(one, 0, several, rows), "threads change nothing in shortlist");
        const int unchanged = same(one.tokens, unruled.tokens, rows * BEST);
        require(unchanged == !(copies || bans), "the bonus and the bans change the tokens");

        Bonus own = bonus;
        own.bounds += 2 * (texts - 1), own.attention += last * SOURCE, own.gates += 2 * last;
        rules.repeats += last * REPEATS;
        const Shortlist alone =
            run_shortlist(&layer, 1, states + last * inputs, copies ? &own : NULL, &rules, 1);
        require(same_lists(one, last, alone, 1), "a row is the same alone in shortlist");
        agree(TOKENS, one.tokens, rows, BEST);
        agree(LOG_PROBS, one.log_probs, rows, BEST + 1);
    }
}

int main(int count, char **arguments) {
    require(count >= 3, "usage: drive_kernels LIBRARY write|compare|probe [FILE]");
    if (!(library = dlopen(arguments[1], RTLD_NOW))) require(0, dlerror());
    const int version = KERNEL(ncls_probe)();
    if (!strcmp(arguments[2], "probe")) return printf("%d\n", version), 0;
    require(version == INTERFACE_VERSION, "this processor can run the library");
    writes = !strcmp(arguments[2], "write");
    require(count == 4 && (results = fopen(arguments[3], writes ? "wb" : "rb")), "the file opens");
    full_weights = !strstr(arguments[1], "libavx2.") && !strstr(arguments[1], "libavx512.");

    /* Rows, inputs and outputs on either side of a vector, a tile, a band and a block. */
    const int shapes[][3] = {{1, 3, 9},    {4, 64, 32},   {5, 65, 33},  {9, 130, 47},
                             {17, 30, 70}, {37, 256, 64}, {261, 21, 35}};
    for (int i = 0; i < COUNT(shapes); i++) {
        const int rows = shapes[i][0], inputs = shapes[i][1], outputs = shapes[i][2];
        check_whole_numbers(rows, inputs, outputs, 0);
        check_whole_numbers(rows, inputs, outputs, 1);
        check_linear(rows, inputs, outputs);
        check_pack(rows, inputs, outputs);
    }
    const Heads heads[] = {{1, 6}, {3, 10}, {2, 64}, {1, 80}, {4, 18}};
    for (int i = 0; i < COUNT(heads); i++) {
        check_rotate(heads[i]);
        check_attention(heads[i]);
        check_ancestors(heads[i]);
    }
    check_shortlist(1, 1, 20, 45);
    check_shortlist(3, 4, 70, 1030);
    check_shortlist(87, 3, 24, 300);

    require(writes || fgetc(results) == EOF, "all the results were compared");
    for (const Kind *kind = kinds; !writes && kind < kinds + COUNT(kinds); kind++)
        printf("  %-36s %7d values, off by at most %.1e of %.0e allowed\n", kind->name,
               (int)kind->values, kind->worst, kind->tolerance);
    return fclose(results) != 0;
}
