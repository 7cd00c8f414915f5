// Non-local means on tensor cores, for 8-bit pixels and blocks whose rows fit into 16 bytes. The build defines BLOCK.
//
// D = |p|^2 + |q|^2 - 2 p.q, and the products p.q of 16 blocks with 8 others are one integer matrix product. The
// weights come out in the layout in which a second product, with the other pixels' values, takes them in. That leaves
// little but the exponential to do for each weight. A warp takes a square of 4 x 4 pixels at a time, and goes down
// their search windows in columns of 8; offsets that a pixel does not have get the weight 0.

#define TILE DENOISE_TENSOR_TILE
#define SQUARE 4
#define SQUARES (TILE / SQUARE * (TILE / SQUARE) / (THREADS / 32))  // for each warp
#define WINDOW (DENOISE_TENSOR_PANEL + SQUARE - 1)                  // of a square
#define AREA (TILE - SQUARE + WINDOW)                               // of a tile
#define ROW_BYTES (BLOCK * CHANNELS)
// Pixels are staged as words in columns, so that one load brings four rows. A block's row is read as five whole words.
// A column is an odd number of fours, which spreads the columns over the banks.
#define WORDS(blocks) ((blocks - 1) * CHANNELS / 4 + 5)
#define FOURS(blocks) ((blocks + BLOCK + 2) / 4 | 1)

// An integer within 2^22 of zero that is added to the bits of this float is added to its value too.
#define MIDDLE 12582912.0f
#define MIDDLE_BITS 0x4b400000
#define NEVER_BITS ((int)0xf0000000)
// Weights are rounded to half precision, whose range is best used from the top.
#define WEIGHT_EXPONENT 14.0f

typedef struct {
    int of[4];  // rows g and g + 8, columns 2t and 2t + 1, for lane 4g + t
} Products;

// Adds the products of one row of the blocks. Each lane holds word t of that row in blocks g and g + 8, and in other
// block g.
FUNCTION Products add_row(Products c, const uint own[2], uint other) {
    asm("mma.sync.aligned.m16n8k16.row.col.s32.u8.u8.s32 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
        : "+r"(c.of[0]), "+r"(c.of[1]), "+r"(c.of[2]), "+r"(c.of[3])
        : "r"(own[0]), "r"(own[1]), "r"(other));
    return c;
}

FUNCTION Products add_two_rows(Products c, const uint own[4], const uint other[2]) {
    asm("mma.sync.aligned.m16n8k32.row.col.s32.u8.u8.s32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, "
        "{%0, %1, %2, %3};"
        : "+r"(c.of[0]), "+r"(c.of[1]), "+r"(c.of[2]), "+r"(c.of[3])
        : "r"(own[0]), "r"(own[1]), "r"(own[2]), "r"(own[3]), "r"(other[0]), "r"(other[1]));
    return c;
}

// For two rows of other pixels. A lane's values are channel g of pixels 2t and 2t + 1.
FUNCTION void add_weighted(float sums[4], const uint weights[4], uint upper_values, uint lower_values) {
    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, "
        "{%0, %1, %2, %3};"
        : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
        : "r"(weights[0]), "r"(weights[1]), "r"(weights[2]), "r"(weights[3]), "r"(upper_values), "r"(lower_values));
}

FUNCTION uint as_halves(float low, float high) {
    uint pair;
    asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
    return pair;
}

FUNCTION uint add_squares(uint sum, uint bytes) {
    asm("dp4a.u32.u32 %0, %1, %1, %2;" : "=r"(sum) : "r"(bytes), "r"(sum));
    return sum;
}

FUNCTION uint from_lane(uint value, uint lane) {
    asm volatile("shfl.sync.idx.b32 %0, %1, %2, 31, 0xffffffff;" : "=r"(value) : "r"(value), "r"(lane));
    return value;
}

// The four bytes that begin `skip` bytes into `first`.
FUNCTION uint word_at(uint first, uint next, uint skip) {
    asm("shf.r.wrap.b32 %0, %1, %2, %3;" : "=r"(first) : "r"(first), "r"(next), "r"(8 * skip));
    return first;
}

// The same for four rows of other pixels.
FUNCTION void words_at(uint words[4], LOCAL const uint4* column, uint skip) {
    const uint4 first = column[0];
    const uint4 next = column[FOURS(AREA)];
    words[0] = word_at(first.x, next.x, skip);
    words[1] = word_at(first.y, next.y, skip);
    words[2] = word_at(first.z, next.z, skip);
    words[3] = word_at(first.w, next.w, skip);
}

// The bytes of word `word` that belong to a row of a block.
FUNCTION uint row_mask(uint word) {
    return word > ROW_BYTES / 4 ? 0 : word == ROW_BYTES / 4 ? (1u << ROW_BYTES % 4 * 8) - 1 : ~0u;
}

typedef struct {
    float4 biases[AREA / 2][AREA / 2];     // the other blocks' shares of the exponent: two columns by two rows
    uint4 values[AREA / 2 * 4][AREA / 4];  // of two columns, as halves, by four rows: three channels and then a 1
    uint4 other[WORDS(AREA) * FOURS(AREA)];
    uint own[WORDS(TILE) * FOURS(TILE) * 4];
    int across[WINDOW + SQUARE - 1];  // the distance term of each column of offsets, in units of p.q
} Staged;

// Where byte `byte` of row `y` is staged.
FUNCTION uint byte_place(uint blocks, uint byte, uint y) {
    return byte / 4 * FOURS(blocks) * 16 + y * 4 + byte % 4;
}

// `columns` and `rows` start at the corner of the first block.
FUNCTION void copy_pixels(LOCAL uchar* to, uint blocks, GLOBAL const Sample* pixels, GLOBAL const uint* columns,
                          GLOBAL const uint* rows) {
    const uint side = blocks + BLOCK - 1;
    const uint at_once = THREADS / side;
    const uint x = thread_index() % side;
    if (thread_index() >= at_once * side) return;
    GLOBAL const Sample* const column = pixels + columns[x];
    UNROLL_BY(14) for (uint y = thread_index() / side; y < side; y += at_once) {
        UNROLL for (int c = 0; c < CHANNELS; ++c) to[byte_place(blocks, x * CHANNELS + c, y)] = column[rows[y] + c];
    }
}

// A thread takes one channel of two columns.
FUNCTION void stage_values(LOCAL Staged* staged) {
    if (thread_index() >= AREA / 2 * 4) return;
    const uint channel = thread_index() % 4;
    const uint byte = (thread_index() / 4 * 2 + BLOCK / 2) * CHANNELS + min(channel, CHANNELS - 1u);
    LOCAL const uchar* const left = (LOCAL const uchar*)staged->other + byte_place(AREA, byte, BLOCK / 2);
    LOCAL const uchar* const right = (LOCAL const uchar*)staged->other + byte_place(AREA, byte + CHANNELS, BLOCK / 2);
    UNROLL_BY(4) for (uint y = 0; y < AREA; ++y) {
        const uint pair = as_halves((float)left[4 * y], (float)right[4 * y]);
        ((LOCAL uint*)staged->values[thread_index()])[y] = channel == 3 ? as_halves(1.0f, 1.0f) : pair;
    }
}

// A thread takes a column of blocks, either as far as row TILE - SQUARE or from there on.
FUNCTION void stage_biases(LOCAL Staged* staged, float per_difference) {
    if (thread_index() >= 2 * AREA) return;
    const uint x = thread_index() % AREA;
    const uint top = thread_index() < AREA ? 0 : TILE - SQUARE;
    const float base = fma(2 * MIDDLE, per_difference, WEIGHT_EXPONENT);
    uint down[TILE + 1];
    down[0] = 0;
    UNROLL for (int y = 0; y < TILE; y += 4) {
        uint words[4][4];
        UNROLL for (int i = 0; 4 * i < ROW_BYTES; ++i) {
            words_at(words[i], staged->other + (x * CHANNELS / 4 + i) * FOURS(AREA) + (top + y) / 4, x * CHANNELS % 4);
        }
        UNROLL for (int n = 0; n < 4; ++n) {
            down[y + n + 1] = down[y + n];
            UNROLL for (int i = 0; 4 * i < ROW_BYTES; ++i) {
                down[y + n + 1] = add_squares(down[y + n + 1], words[i][n] & row_mask(i));
            }
        }
    }
    LOCAL float* const biases = (LOCAL float*)staged->biases[x / 2] + 2 * top + x % 2;
    UNROLL for (int y = 0; y < TILE - SQUARE; ++y) {
        if (top + y < AREA) biases[2 * y] = fma((float)(down[y + BLOCK] - down[y]), per_difference, base);
    }
}

FUNCTION void stage(LOCAL Staged* staged, GLOBAL const Sample* pixels, GLOBAL const uint* columns,
                    GLOBAL const uint* rows, const Pass pass) {
    copy_pixels((LOCAL uchar*)staged->other, AREA, pixels, columns + pass.left, rows + pass.top);
    copy_pixels((LOCAL uchar*)staged->own, TILE, pixels, columns + pass.search / 2, rows + pass.search / 2);
    if (thread_index() < WINDOW + SQUARE - 1) {
        const uint offset = thread_index() - (SQUARE - 1);
        const float dx = from_middle(pass, pass.left + offset);
        const float units = dx * dx * pass.per_distance * quick_reciprocal(-2 * pass.per_difference);
        staged->across[thread_index()] = offset < pass.across ? MIDDLE_BITS + (int)rint(units) : NEVER_BITS;
    }
    sync_group();
    stage_values(staged);
    stage_biases(staged, pass.per_difference);
    sync_group();
}

// Operands lie in neighbouring registers. The rows of `other` stay paired from the first on, so for an odd row `y` it
// is the block's first row that goes alone, and the own rows come from a second copy that is paired accordingly.
FUNCTION Products add_products(Products sum, uint own[2][2 * BLOCK], const uint other[WINDOW + 4], int y) {
    const int odd = y % 2;
    const int alone = odd ? 0 : BLOCK - 1;
    UNROLL for (int i = odd; i < BLOCK - 1; i += 2) sum = add_two_rows(sum, own[odd] + 2 * i, other + y + i);
    return add_row(sum, own[odd] + 2 * alone, other[y + alone]);
}

FUNCTION void weigh(uint weights[2], Products products, float per_product, float left_bias, float right_bias) {
    UNROLL for (int n = 0; n < 2; ++n) {
        weights[n] = as_halves(quick_exp2(fma(as_float(products.of[2 * n]), per_product, left_bias)),
                               quick_exp2(fma(as_float(products.of[2 * n + 1]), per_product, right_bias)));
    }
}

// A lane's places in Staged, for the square and column in the corner.
typedef struct {
    uint other;
    uint skip;
    uint biases;
    uint values;
    uint across;
} Places;

FUNCTION Places places_of(uint g, uint t) {
    const Places places = {(g * CHANNELS / 4 + t) * FOURS(AREA), g * CHANNELS % 4, t * (AREA / 2),
                           (t * 4 + g % 4) * (AREA / 4), 2 * t + (SQUARE - 1) - g % 2};
    return places;
}

// Adds a column of 8 other pixels, whose first is at (4 x, 4 y) in the area. `start` has the own pixels' shares of the
// exponent, and `down` the distance term of each row.
FUNCTION void add_column(float sums[4], LOCAL const Staged* staged, Places places, uint x, uint y,
                         uint own[2][2 * BLOCK], Products start, const float down[WINDOW], float per_product) {
    LOCAL const uint4* const words = staged->other + places.other + x * CHANNELS * FOURS(AREA) + y;
    LOCAL const float4* const biases = (LOCAL const float4*)staged->biases + places.biases + x * AREA + 2 * y;
    LOCAL const uint4* const values = (LOCAL const uint4*)staged->values + places.values + x * 2 * AREA + y;

    uint other[WINDOW + 4];
    words_at(other, words, places.skip);
    UNROLL for (int four = 0; four < WINDOW / 4; ++four) {
        words_at(other + 4 * four + 4, words + four + 1, places.skip);
        const uint4 value = values[four];
        UNROLL for (int row = 4 * four; row < 4 * four + 4; row += 2) {
            const float4 bias = biases[row / 2];
            uint weights[4];
            weigh(weights, add_products(start, own, other, row), per_product, bias.x + down[row], bias.y + down[row]);
            weigh(weights + 2, add_products(start, own, other, row + 1), per_product, bias.z + down[row + 1],
                  bias.w + down[row + 1]);
            add_weighted(sums, weights, row % 4 == 0 ? value.x : value.z, row % 4 == 0 ? value.y : value.w);
        }
    }
}

// Rows g and g + 8 of the matrices are the pixels (g % 2, g / 2) and (g % 2 + 2, g / 2) of the square at (x, y).
FUNCTION void add_square(float sums[4], LOCAL const Staged* staged, Places places, uint x, uint y,
                         const float down[WINDOW], const Pass pass) {
    const uint lane = thread_index() % 32;
    const uint g = lane / 4;
    const uint t = lane % 4;
    // The same mask twice, in a way that keeps the compiler from merging the two copies.
    const uint masks[2] = {row_mask(t), row_mask(t + pass.block - BLOCK)};
    uint own[2][2 * BLOCK];
    uint norms[2];
    UNROLL for (int n = 0; n < 2; ++n) {
        const uint byte = (g % 2 + 2 * n) * CHANNELS;
        LOCAL const uint* const words = staged->own + (x / 4 * CHANNELS + byte / 4 + t) * FOURS(TILE) * 4 + y + g / 2;
        norms[n] = 0;
        UNROLL for (int i = 0; i < BLOCK; ++i) {
            const uint word = word_at(words[i], words[FOURS(TILE) * 4 + i], byte % 4);
            UNROLL for (int copy = 0; copy < 2; ++copy) own[copy][2 * i + n] = word & masks[copy];
            norms[n] = add_squares(norms[n], own[0][2 * i + n]);
        }
        norms[n] += from_lane(norms[n], lane ^ 1);
        norms[n] += from_lane(norms[n], lane ^ 2);
    }
    UNROLL for (uint left = 0; left < WINDOW; left += 8) {
        Products start;
        UNROLL for (int i = 0; i < 4; ++i) {
            start.of[i] = (staged->across + places.across + left)[i % 2 - i / 2 * 2] - (int)(norms[i / 2] / 2);
        }
        add_column(sums, staged, places, x / 4 + left / 4, y / 4, own, start, down, -2 * pass.per_difference);
    }
}

KERNEL(THREADS) denoise(PARAMETERS) {
    SHARED Staged staged;
    const uint tile = pass.first_tile + group_x();
    const uint tile_x = tile % pass.tiles_across * TILE;
    const uint tile_y = tile / pass.tiles_across * TILE;
    const uint lane = thread_index() % 32;
    stage(&staged, pixels, columns + tile_x, rows + tile_y, pass);
    carry += (tile - pass.band_tile) * SQUARES * 2 * THREADS + thread_index();

    const Places places = places_of(lane / 4, lane % 4);
    float down[WINDOW];
    UNROLL for (uint row = 0; row < WINDOW; ++row) {
        const uint offset = row - lane / 8;
        const float dy = from_middle(pass, pass.top + offset);
        down[row] = offset < pass.down ? dy * dy * pass.per_distance : -1e30f;
    }

    UNROLL_BY(1) for (uint i = 0; i < SQUARES; ++i, carry += 2 * THREADS) {
        const uint square = i * (THREADS / 32) + thread_index() / 32;
        const uint x = square % (TILE / SQUARE) * SQUARE;
        const uint y = square / (TILE / SQUARE) * SQUARE;
        float sums[4] = {0, 0, 0, 0};
        add_square(sums, &staged, places, x, y, down, pass);

        // The sums come twice over. Each pair of lanes finishes one pixel: its channels, and last the weights.
        float mine[2];
        UNROLL for (int n = 0; n < 2; ++n) {
            mine[n] = (lane & 2 ? sums[n + 2] : sums[n]) + (is_first(pass) ? 0.0f : carry[n * THREADS]);
            if (!is_last(pass)) carry[n * THREADS] = mine[n];
        }
        const float share = quick_reciprocal(as_float(from_lane(as_uint(mine[1]), lane | 1)));
        const uint out_x = tile_x + x + lane / 4 % 2 + (lane & 2);
        const uint out_y = tile_y + y + lane / 8;
        UNROLL for (int n = 0; n < 2; ++n) {
            const uint channel = lane % 2 * 2 + n;
            if (is_last(pass) && channel < CHANNELS && out_x < pass.width && out_y < pass.height) {
                out[(out_y * pass.width + out_x) * CHANNELS + channel] = (Sample)min((uint)rint(mine[n] * share), 255u);
            }
        }
    }
}
