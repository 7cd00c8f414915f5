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
// In words, for rows of blocks. The last block is read as five whole words.
#define PITCH(blocks) ((blocks - 1) * CHANNELS / 4 + 5)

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

// The four bytes that begin `skip` bytes into the word.
FUNCTION uint word_at(LOCAL const uint* word, uint skip) {
    uint bytes;
    asm("shf.r.wrap.b32 %0, %1, %2, %3;" : "=r"(bytes) : "r"(word[0]), "r"(word[1]), "r"(8 * skip));
    return bytes;
}

// The bytes of word `word` that belong to a row of a block.
FUNCTION uint row_mask(uint word) {
    return word > ROW_BYTES / 4 ? 0 : word == ROW_BYTES / 4 ? (1u << ROW_BYTES % 4 * 8) - 1 : ~0u;
}

typedef struct {
    float2 biases[AREA * AREA / 2];    // each other block's share of the exponent
    uint values[AREA * AREA / 2 * 4];  // for each pair of other pixels: three channels and a 1, as halves
    uint other[(AREA + BLOCK - 1) * PITCH(AREA)];
    uint own[(TILE + BLOCK - 1) * PITCH(TILE)];
    int across[WINDOW + SQUARE - 1];  // the distance term of each column of offsets, in units of p.q
} Staged;

// `columns` and `rows` start at the corner of the first block.
FUNCTION void copy_pixels(LOCAL uint* to, uint blocks, GLOBAL const Sample* pixels, GLOBAL const uint* columns,
                          GLOBAL const uint* rows) {
    const uint side = blocks + BLOCK - 1;
    const uint at_once = THREADS / side;
    const uint x = thread_index() % side;
    if (thread_index() >= at_once * side) return;
    GLOBAL const Sample* const column = pixels + columns[x];
    UNROLL_BY(14) for (uint y = thread_index() / side; y < side; y += at_once) {
        LOCAL uchar* const bytes = (LOCAL uchar*)(to + y * PITCH(blocks)) + x * CHANNELS;
        UNROLL for (int c = 0; c < CHANNELS; ++c) bytes[c] = column[rows[y] + c];
    }
}

FUNCTION void stage_values(LOCAL Staged* staged) {
    UNROLL_BY(4) for (uint i = thread_index(); i < AREA * AREA / 2 * 4; i += THREADS) {
        const uint channel = min(i % 4, CHANNELS - 1u);
        LOCAL const uchar* const sample =
            (LOCAL const uchar*)(staged->other + (i / (2 * AREA) + BLOCK / 2) * PITCH(AREA)) +
            (i % (2 * AREA) / 4 * 2 + BLOCK / 2) * CHANNELS + channel;
        const uint pair = as_halves((float)sample[0], (float)sample[CHANNELS]);
        staged->values[i] = i % 4 == 3 ? as_halves(1.0f, 1.0f) : pair;
    }
}

// A thread takes half a column of blocks.
FUNCTION void stage_biases(LOCAL Staged* staged, float per_difference) {
    if (thread_index() >= 2 * AREA) return;
    const uint x = thread_index() % AREA;
    const uint top = thread_index() / AREA * (AREA / 2);
    LOCAL const uint* const words = staged->other + top * PITCH(AREA) + x * CHANNELS / 4;
    const float base = fma(2 * MIDDLE, per_difference, WEIGHT_EXPONENT);
    uint down[AREA / 2 + BLOCK];
    down[0] = 0;
    UNROLL for (int y = 0; y < AREA / 2 + BLOCK - 1; ++y) {
        down[y + 1] = down[y];
        UNROLL for (int i = 0; 4 * i < ROW_BYTES; ++i) {
            down[y + 1] =
                add_squares(down[y + 1], word_at(words + y * PITCH(AREA) + i, x * CHANNELS % 4) & row_mask(i));
        }
    }
    UNROLL for (int y = 0; y < AREA / 2; ++y) {
        ((LOCAL float*)staged->biases)[(top + y) * AREA + x] =
            fma((float)(down[y + BLOCK] - down[y]), per_difference, base);
    }
}

FUNCTION void stage(LOCAL Staged* staged, GLOBAL const Sample* pixels, GLOBAL const uint* columns,
                    GLOBAL const uint* rows, const Pass pass) {
    copy_pixels(staged->other, AREA, pixels, columns + pass.left, rows + pass.top);
    copy_pixels(staged->own, TILE, pixels, columns + pass.search / 2, rows + pass.search / 2);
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

FUNCTION Products add_products(Products sum, const uint own[2 * BLOCK], const uint other[BLOCK]) {
    UNROLL for (int i = 0; i < BLOCK - 1; i += 2) sum = add_two_rows(sum, own + 2 * i, other + i);
    return add_row(sum, own + 2 * (BLOCK - 1), other[BLOCK - 1]);
}

// Adds a column of 8 other pixels, whose first is at (x, y) in the area. `start` has the own pixels' shares of the
// exponent, and `down` the distance term of each row.
FUNCTION void add_column(float sums[4], LOCAL const Staged* staged, uint x, uint y, const uint own[2 * BLOCK],
                         Products start, const float down[WINDOW], const Pass pass) {
    const uint g = thread_index() % 32 / 4;
    const uint t = thread_index() % 4;
    LOCAL const uint* const words = staged->other + y * PITCH(AREA) + (x + g) * CHANNELS / 4 + t;
    LOCAL const float2* const biases = staged->biases + (y * AREA + x) / 2 + t;
    LOCAL const uint* const values = staged->values + ((y * AREA + x) / 2 + t) * 4 + g % 4;
    const float per_product = -2 * pass.per_difference;

    uint other[WINDOW + BLOCK - 1];
    UNROLL for (int i = 0; i < BLOCK - 1; ++i) other[i] = word_at(words + i * PITCH(AREA), g * CHANNELS % 4);
    UNROLL for (int row = 0; row < WINDOW; row += 2) {
        // Each way out costs the full panel a little, so only the usual smaller ones have theirs.
        if ((row == 14 || row == 18 || row == 20) && row >= pass.down + SQUARE - 1) break;
        uint weights[4];
        UNROLL for (int i = row + BLOCK - 1; i <= row + BLOCK; ++i) {
            other[i] = word_at(words + i * PITCH(AREA), g * CHANNELS % 4);
        }
        UNROLL for (int i = 0; i < 2; ++i) {
            const Products products = add_products(start, own, other + row + i);
            const float2 bias = biases[(row + i) * (AREA / 2)];
            UNROLL for (int n = 0; n < 2; ++n) {
                weights[2 * i + n] =
                    as_halves(quick_exp2(fma(as_float(products.of[2 * n]), per_product, bias.x + down[row + i])),
                              quick_exp2(fma(as_float(products.of[2 * n + 1]), per_product, bias.y + down[row + i])));
            }
        }
        add_weighted(sums, weights, values[row * 2 * AREA], values[(row + 1) * 2 * AREA]);
    }
}

// Rows g and g + 8 of the matrices are the pixels (g % 2, g / 2) and (g % 2 + 2, g / 2) of the square at (x, y).
FUNCTION void add_square(float sums[4], LOCAL const Staged* staged, uint x, uint y, const float down[WINDOW],
                         const Pass pass) {
    const uint lane = thread_index() % 32;
    const uint g = lane / 4;
    const uint t = lane % 4;
    uint own[2 * BLOCK];
    uint norms[2];
    UNROLL for (int n = 0; n < 2; ++n) {
        const uint byte = (x + g % 2 + 2 * n) * CHANNELS;
        norms[n] = 0;
        UNROLL for (int i = 0; i < BLOCK; ++i) {
            own[2 * i + n] =
                word_at(staged->own + (y + g / 2 + i) * PITCH(TILE) + byte / 4 + t, byte % 4) & row_mask(t);
            norms[n] = add_squares(norms[n], own[2 * i + n]);
        }
        norms[n] += from_lane(norms[n], lane ^ 1);
        norms[n] += from_lane(norms[n], lane ^ 2);
    }
    UNROLL_BY(1) for (uint left = 0; left < pass.across + SQUARE - 1; left += 8) {
        Products start;
        UNROLL for (int i = 0; i < 4; ++i) {
            const uint column = left + 2 * t + i % 2 + (SQUARE - 1) - (g % 2 + i / 2 * 2);
            start.of[i] = staged->across[column] - (int)(norms[i / 2] / 2);
        }
        add_column(sums, staged, x + left, y, own, start, down, pass);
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
        add_square(sums, &staged, x, y, down, pass);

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
