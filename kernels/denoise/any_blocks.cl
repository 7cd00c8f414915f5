// Non-local means for any block width and either depth. For each offset, threads first slide a window down a column
// each, and then along a run of pixels each. D is exact, so sliding loses nothing.

#define RUN DENOISE_ANY_RUN
#define TILE_WIDTH DENOISE_ANY_WIDTH
#define TILE_HEIGHT DENOISE_ANY_HEIGHT
// A row of runs covers half the banks, and the next row the other half.
#define PITCH ((TILE_WIDTH + DENOISE_MAX_BLOCK - 1 + 15) / 32 * 32 + 16)

#if SAMPLE_BYTES == 1
typedef uint ColumnSum;
#else
typedef ulong ColumnSum;
#endif

FUNCTION ColumnSum squared_difference(GLOBAL const Sample* a, GLOBAL const Sample* b) {
    ColumnSum sum = 0;
    UNROLL for (int c = 0; c < CHANNELS; ++c) {
        const uint gap = (uint)a[c] - (uint)b[c];  // the square is right modulo 2^32, and it fits
        sum += gap * gap;
    }
    return sum;
}

// `own` and `other` are columns of the picture, and the tables start at the top of the first block in each.
FUNCTION void sum_down(LOCAL ColumnSum* sums, GLOBAL const Sample* own, GLOBAL const uint* own_rows,
                       GLOBAL const Sample* other, GLOBAL const uint* other_rows, uint block) {
    ColumnSum leaving[TILE_HEIGHT];
    ColumnSum sum = 0;
    UNROLL for (uint y = 0; y < TILE_HEIGHT; ++y) {
        leaving[y] = squared_difference(own + own_rows[y], other + other_rows[y]);
        if (y + 1 < block) sum += leaving[y];
    }
    UNROLL_BY(2) for (uint y = TILE_HEIGHT; y + 1 < block; ++y) {
        sum += squared_difference(own + own_rows[y], other + other_rows[y]);
    }
    UNROLL for (uint y = 0; y < TILE_HEIGHT; ++y) {
        sum += squared_difference(own + own_rows[y + block - 1], other + other_rows[y + block - 1]);
        sums[y * PITCH] = sum;
        sum -= leaving[y];
    }
}

KERNEL(THREADS) denoise(PARAMETERS) {
    SHARED ColumnSum down[TILE_HEIGHT * PITCH];
    const uint tile = pass.first_tile + group_x();
    const uint tile_x = tile % pass.tiles_across * TILE_WIDTH;
    const uint tile_y = tile / pass.tiles_across * TILE_HEIGHT;
    const uint own_x = thread_index() % (TILE_WIDTH / RUN) * RUN;
    const uint own_y = thread_index() / (TILE_WIDTH / RUN);
    columns += tile_x;
    rows += tile_y;
    carry += carry_place(pass, RUN);

    Sums sums[RUN];
    UNROLL for (int i = 0; i < RUN; ++i) sums[i] = take_sums(carry, i, is_first(pass));

    UNROLL_BY(1) for (uint offset = 0; offset < pass.across * pass.down; ++offset) {
        const uint left = pass.left + offset % pass.across;
        const uint top = pass.top + offset / pass.across;
        sync_group();
        for (uint x = thread_index(); x < TILE_WIDTH + pass.block - 1; x += THREADS) {
            sum_down(down + x, pixels + columns[x + pass.search / 2], rows + pass.search / 2,
                     pixels + columns[x + left], rows + top, pass.block);
        }
        sync_group();

        const float dx = from_middle(pass, left);
        const float dy = from_middle(pass, top);
        const float bias = (dx * dx + dy * dy) * pass.per_distance;
        LOCAL const ColumnSum* const row = down + own_y * PITCH + own_x;
        GLOBAL const Sample* const other = pixels + rows[own_y + top + pass.block / 2];
        ulong difference = 0;
        UNROLL_BY(2) for (uint x = 0; x + 1 < pass.block; ++x) difference += row[x];
        UNROLL for (uint i = 0; i < RUN; ++i) {
            difference += row[i + pass.block - 1];
            const float weight = quick_exp2(multiply_add((float)difference, pass.per_difference, bias));
            difference -= row[i];
            GLOBAL const Sample* const pixel = other + columns[own_x + i + left + pass.block / 2];
            sums[i].weight += weight;
            UNROLL for (int c = 0; c < CHANNELS; ++c) {
                sums[i].value[c] = multiply_add(weight, (float)pixel[c], sums[i].value[c]);
            }
        }
    }

    UNROLL for (uint i = 0; i < RUN; ++i) {
        if (is_last(pass)) {
            write_mean(out, pass, tile_x + own_x + i, tile_y + own_y, sums[i]);
        } else {
            keep_sums(carry, i, sums[i]);
        }
    }
}
