/* Matrix products of 16-bit integers, of which one instruction makes twice as many as of floats.
 *
 * Each vector along the depth is scaled to the same length. By the Cauchy-Schwarz inequality no sum
 * of products can then overflow, and a typical value keeps more bits than it had as a bf16.
 */
#pragma once
#include "blocks.h"

#define LENGTH 32000.f       /* its square leaves half of an int32's range for the rounding */
#define ROWS (REGISTERS / 4) /* of a product, whose sums stay in registers */
#define LEAST_SQUARE 1e-36f  /* so that a vector of zeros has a length, and no sum is subnormal */

static void start_products(void) {}
static void end_products(void) {}

INLINE floats first_of_pairs(integers pairs) { return (floats)shift_left(pairs, 16); }
INLINE floats second_of_pairs(integers pairs) { return (floats)(pairs & splat_integer(-0x10000)); }

/* One of the tiles of each block of a band. A lane's vector runs through all of them. */
INLINE void quantize(Block *band, int tile, int64_t depth) {
    const int64_t pairs = (depth + 1) / 2;
    floats firsts = splat(LEAST_SQUARE), seconds = firsts;
    for (int64_t i = 0; i < pairs; i++) {
        const integers pair = band[i / 16].tiles[tile][i % 16];
        firsts = fmadd(first_of_pairs(pair), first_of_pairs(pair), firsts);
        seconds = fmadd(second_of_pairs(pair), second_of_pairs(pair), seconds);
    }
    /* What is not finite makes the unit so, and through that the product. */
    band->units[tile] = V(sqrt_ps)(firsts + seconds) * splat(1 / LENGTH);
    const floats scale = splat(1) / band->units[tile];
    for (int64_t i = 0; i < pairs; i++) {
        integers *pair = &band[i / 16].tiles[tile][i % 16];
        const integers first = to_integers(first_of_pairs(*pair) * scale);
        const integers second = to_integers(second_of_pairs(*pair) * scale);
        *pair = join_halves(first, shift_left(second, 16));
    }
}

/* A left operand is laid out as a right one, since its pairs are read one by one anyway. */
INLINE Operand pack(Matrix matrix, const enum side side, const enum orientation orientation,
                    Block *room) {
    const enum orientation other = orientation == AS_IS ? TRANSPOSED : AS_IS;
    const Operand operand = lay_out(matrix, RIGHT, side == RIGHT ? orientation : other, room);
    const int64_t steps = count_blocks(operand.depth);
    for (int64_t band = 0; band < count_blocks(operand.size); band++)
        for (int tile = 0; tile < TILES; tile++) quantize(room + band * steps, tile, operand.depth);
    return operand;
}

/* ROWS rows of the left band, from `row` on, by `right_tile` of the right one and the next tile. */
INLINE void multiply_rows(const Block *left, int row, const Block *right, int right_tile,
                          int64_t depth, Matrix to, enum summing summing, Fetcher *fetcher) {
    const int tile = row / LANES, lane = row % LANES;
    Sums sums[ROWS][2];
    UNROLLED for (int i = 0; i < ROWS; i++) sums[i][0] = sums[i][1] = (Sums){0};
    for (int64_t step = 0; step < count_blocks(depth); step++) {
        const int32_t *lanes = (const int32_t *)left[step].tiles[tile] + lane;
        __asm__("" : "+r"(lanes)); /* or GCC spends a register on the address of each row */
        const integers *pairs = right[step].tiles[right_tile];
        const integers *end = pairs + least(16, (depth + 1) / 2 - 16 * step);
        for (; pairs < end; pairs++, lanes += LANES) {
            const integers first = pairs[0], second = pairs[16];
            UNROLLED for (int i = 0; i < ROWS; i++) {
                const integers repeated = splat_integer(lanes[i]);
                sums[i][0] = add_pair_products(sums[i][0], repeated, first);
                sums[i][1] = add_pair_products(sums[i][1], repeated, second);
            }
        }
        fetch_share(fetcher);
    }
    UNROLLED for (int i = 0; i < ROWS; i++) {
        const floats unit = splat(left->units[tile][lane + i]);
        UNROLLED for (int j = 0; j < 2; j++) {
            float *place = (float *)to.data + i * to.stride + j * LANES;
            floats product = to_floats((integers)sums[i][j]) * unit * right->units[right_tile + j];
            if (summing == ADD) product += load(place);
            store(place, product);
        }
    }
}

/* Writes `sums`, which are floats, and may go on to the end of their last blocks. */
static void multiply(Operand left, Operand right, Matrix sums, enum summing summing, Next next) {
    const int64_t steps = count_blocks(left.depth), columns = 2 * LANES;
    const int64_t across = round_up(right.size, columns) / columns;
    Fetcher fetcher = start_fetching(&next, round_up(left.size, ROWS) / ROWS * across * steps);
    for (int64_t top = 0; top < left.size; top += BLOCK) {
        const Block *band = left.blocks + top / BLOCK * steps;
        for (int64_t j = 0; j < across; j++) {
            const Block *right_band = right.blocks + j / (TILES / 2) * steps;
            for (int row = 0; row < least(BLOCK, left.size - top); row += ROWS) {
                const Matrix to = part(&sums, top + row, ROWS, j * columns, columns);
                multiply_rows(band, row, right_band, j % (TILES / 2) * 2, left.depth, to, summing,
                              &fetcher);
            }
        }
    }
}
