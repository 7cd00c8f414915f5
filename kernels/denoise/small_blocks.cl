// Non-local means for 8-bit pixels and a block width that is fixed when compiling. The build defines BLOCK and FOLDED.
//
// A thread keeps COLUMNS x ROWS pixels and their sums in registers. For each offset it squares each difference once,
// adds the squares down its columns as it goes, and gets the columns to its right from the next lanes. D is exact.

#define QUICK (NVIDIA_CAPABILITY >= DENOISE_QUICK_CAPABILITY)
#define LANES DENOISE_LANES
#define PANEL DENOISE_PANEL(QUICK)
#define COLUMNS DENOISE_COLUMNS
#define ROWS DENOISE_ROWS(QUICK, CHANNELS, BLOCK)
// How many offsets, one below the other, share their loads.
#define RUN (!QUICK ? 1 : CHANNELS == 1 && BLOCK <= 5 ? 7 : 3)

#define TALL (ROWS + BLOCK - 1)
#define WIDE (COLUMNS + BLOCK - 1)
#define TILE_WIDTH (LANES * COLUMNS - (BLOCK - 1))
#define TILE_HEIGHT (THREADS / LANES * ROWS)
#define STRIPE (LANES + (PANEL + BLOCK / 2 + COLUMNS - 2) / COLUMNS)
#define PITCH (STRIPE * COLUMNS)

// An integer under 2^23 that is added to the bits of the float 2^23 is added to its value too, which saves converting
// it. FOLDED takes the 2^23 off again in the multiplication that follows, at the price of rounding the distance term.
#define FITS_MANTISSA (CHANNELS * BLOCK * BLOCK * 255 * 255 < 1 << 23)
#define TWO_23 8388608.0f
#define TWO_23_BITS (FITS_MANTISSA ? 0x4b000000u : 0u)

#if QUICK

FUNCTION uint add_squared_difference(uint sum, uint a, uint b) {
    uint gaps;
    asm("vabsdiff4.u32.u32.u32 %0, %1, %2, %3;" : "=r"(gaps) : "r"(a), "r"(b), "r"(0));
    asm("dp4a.u32.u32 %0, %1, %1, %2;" : "=r"(sum) : "r"(gaps), "r"(sum));
    return sum;
}

// Not volatile, or the OpenCL compiler would load every pixel again after each one.
FUNCTION uint from_later_lane(uint value, uint lanes) {
    asm("shfl.sync.down.b32 %0, %1, %2, 31, 0xffffffff;" : "=r"(value) : "r"(value), "r"(lanes));
    return value;
}

// These cards multiply subnormal numbers at full speed, and an integer under 2^24 read as a float is itself times
// 2^-149. So a pixel needs no conversion, and its last channel not even a mask. Weights are scaled up to make room.
#define WEIGHT_EXPONENT 64.0f

FUNCTION float value_of(uint pixel, int channel) {
    return as_float(channel == CHANNELS - 1 ? pixel : pixel & 0xffu << 8 * channel);
}

FUNCTION Sums in_levels(Sums sums) {
    sums.weight *= 0x1p-64f;
#if CHANNELS == 3
    sums.value[2] -= sums.value[1] + sums.value[0];
#endif
    UNROLL for (int c = 0; c < CHANNELS; ++c) sums.value[c] *= 0x1p85f / (float)(1 << 8 * c);
    return sums;
}

#else

FUNCTION uint add_squared_difference(uint sum, uint a, uint b) {
    UNROLL for (int c = 0; c < CHANNELS; ++c) {
        const int gap = (int)(a >> 8 * c & 0xff) - (int)(b >> 8 * c & 0xff);
        sum += (uint)(gap * gap);
    }
    return sum;
}

#define WEIGHT_EXPONENT 0.0f
#define value_of(pixel, channel) ((float)((pixel) >> 8 * (channel) & 0xff))
#define in_levels(sums) (sums)

#endif

FUNCTION uint packed(GLOBAL const Sample* pixel) {
    uint word = 0;
    UNROLL for (int c = 0; c < CHANNELS; ++c) word |= (uint)pixel[c] << 8 * c;
    return word;
}

// Lanes are COLUMNS pixels apart. If that is even, a row is dealt into stripes so that they meet different banks.
FUNCTION uint place(uint column) {
    return COLUMNS % 2 == 1 ? column : column % COLUMNS * STRIPE + column / COLUMNS;
}

FUNCTION float weight_of(uint difference, float per_difference, float bias) {
    if (FOLDED) return quick_exp2(fma(as_float(difference), per_difference, bias));
    const float exact = FITS_MANTISSA ? as_float(difference) - TWO_23 : (float)(int)difference;
    return quick_exp2(multiply_add(exact, per_difference, bias));
}

// The sum of the block that starts in `column`. prefix[n] sums the columns of n's lane up to n, plus TWO_23_BITS; so
// does the result, once.
FUNCTION uint block_sum(const uint prefix[WIDE], int column) {
    const int last = column + BLOCK - 1;
    uint sum = prefix[last] - (column > 0 ? prefix[column - 1] : 0);
    UNROLL for (int lane = 0; lane < (WIDE - 1) / COLUMNS; ++lane) {
        if (lane < last / COLUMNS) sum += prefix[lane * COLUMNS + COLUMNS - 1];
    }
    return sum + TWO_23_BITS * (uint)((column > 0) - last / COLUMNS);
}

// Adds one offset to a thread's sums. `other` is the lane's place in the offset's row of the area, and `shift` is the
// offset's column.
FUNCTION void add_offset(Sums sums[ROWS][COLUMNS], uint own[TALL][COLUMNS], LOCAL const uint* other, uint shift,
                         float per_difference, float bias, LOCAL uint* exchange) {
    uint down[TALL + 1][COLUMNS];
    uint prefix[ROWS][WIDE];
    UNROLL for (int x = 0; x < COLUMNS; ++x) {
        down[0][x] = 0;
        UNROLL for (int y = 0; y < TALL; ++y) {
            down[y + 1][x] = add_squared_difference(down[y][x], own[y][x], other[y * PITCH + place(shift + x)]);
        }
        UNROLL for (int y = 0; y < ROWS; ++y) {
            prefix[y][x] = (x > 0 ? prefix[y][x - 1] : TWO_23_BITS) + down[y + BLOCK][x] - down[y][x];
        }
    }
#if !QUICK && BLOCK > 1
    sync_group();
    UNROLL for (int i = 0; i < ROWS * COLUMNS; ++i) {
        exchange[i * THREADS + thread_index()] = prefix[i / COLUMNS][i % COLUMNS];
    }
    sync_group();
#endif
    UNROLL for (int y = 0; y < ROWS; ++y) {
        UNROLL for (int n = COLUMNS; n < WIDE; ++n) {
            if (n < BLOCK - 1 && n % COLUMNS != COLUMNS - 1) continue;  // no block ends here or spans this lane
#if QUICK
            prefix[y][n] = from_later_lane(prefix[y][n % COLUMNS], n / COLUMNS);
#else
            prefix[y][n] = exchange[(y * COLUMNS + n % COLUMNS) * THREADS + (thread_index() + n / COLUMNS) % THREADS];
#endif
        }
        UNROLL for (int x = 0; x < COLUMNS; ++x) {
            const float weight = weight_of(block_sum(prefix[y], x), per_difference, bias);
            const uint pixel = other[(y + BLOCK / 2) * PITCH + place(shift + x + BLOCK / 2)];
            sums[y][x].weight += weight;
            UNROLL for (int c = 0; c < CHANNELS; ++c) {
                sums[y][x].value[c] = multiply_add(weight, value_of(pixel, c), sums[y][x].value[c]);
            }
        }
    }
}

// Adds one column of the panel.
FUNCTION void add_offsets(Sums sums[ROWS][COLUMNS], uint own[TALL][COLUMNS], LOCAL const uint* other, uint shift,
                          const Pass pass, LOCAL uint* exchange) {
    const float dx = from_middle(pass, pass.left + shift);
    const float base = WEIGHT_EXPONENT - (FOLDED ? pass.per_difference * TWO_23 : 0.0f);
    float dy = from_middle(pass, pass.top);
    uint left = pass.down;
    UNROLL_BY(1) for (; RUN > 1 && left >= RUN; left -= RUN, other += RUN * PITCH) {
        UNROLL for (int i = 0; i < RUN; ++i, dy += 1.0f) {
            const float bias = multiply_add(multiply_add(dy, dy, dx * dx), pass.per_distance, base);
            add_offset(sums, own, other + i * PITCH, shift, pass.per_difference, bias, exchange);
        }
    }
    UNROLL_BY(1) for (; left > 0; --left, other += PITCH, dy += 1.0f) {
        const float bias = multiply_add(multiply_add(dy, dy, dx * dx), pass.per_distance, base);
        add_offset(sums, own, other, shift, pass.per_difference, bias, exchange);
    }
}

// Copies every pixel that the tile meets at the panel's offsets. `columns` and `rows` start at its corner.
FUNCTION void load_area(LOCAL uint* area, GLOBAL const Sample* pixels, GLOBAL const uint* columns,
                        GLOBAL const uint* rows, const Pass pass) {
    const uint height = TILE_HEIGHT + BLOCK - 1 + pass.down - 1;
    UNROLL_BY(1) for (uint x = thread_index(); x < PITCH; x += THREADS) {
        GLOBAL const Sample* const column = pixels + columns[x];
        UNROLL_BY(16) for (uint y = 0; y < height; ++y) area[y * PITCH + place(x)] = packed(column + rows[y]);
    }
}

KERNEL(THREADS) denoise(PARAMETERS) {
    SHARED uint area[(TILE_HEIGHT + BLOCK - 1 + PANEL - 1) * PITCH];
    SHARED uint exchange[QUICK ? 1 : ROWS * COLUMNS * THREADS];
    const uint tile = pass.first_tile + group_x();
    const uint tile_x = tile % pass.tiles_across * TILE_WIDTH;
    const uint tile_y = tile / pass.tiles_across * TILE_HEIGHT;
    const uint own_x = thread_index() % LANES * COLUMNS;
    const uint own_y = thread_index() / LANES * ROWS;
    carry += carry_place(pass, ROWS * COLUMNS);

    uint own[TALL][COLUMNS];
    UNROLL for (int x = 0; x < COLUMNS; ++x) {
        GLOBAL const Sample* const column = pixels + columns[tile_x + own_x + pass.search / 2 + x];
        UNROLL for (int y = 0; y < TALL; ++y) own[y][x] = packed(column + rows[tile_y + own_y + pass.search / 2 + y]);
    }
    load_area(area, pixels, columns + tile_x + pass.left, rows + tile_y + pass.top, pass);
    Sums sums[ROWS][COLUMNS];
    UNROLL for (int i = 0; i < ROWS * COLUMNS; ++i) sums[i / COLUMNS][i % COLUMNS] =
        take_sums(carry, i, is_first(pass));
    sync_group();

    UNROLL_BY(1) for (uint shift = 0; shift < pass.across; ++shift) {
        add_offsets(sums, own, area + own_y * PITCH + place(own_x), shift, pass, exchange);
    }

    if (!is_last(pass)) {
        UNROLL for (int i = 0; i < ROWS * COLUMNS; ++i) keep_sums(carry, i, sums[i / COLUMNS][i % COLUMNS]);
        return;
    }
    UNROLL for (int x = 0; x < COLUMNS; ++x) {
        if (own_x + x >= TILE_WIDTH) continue;  // the last lanes only serve the others
        UNROLL for (int y = 0; y < ROWS; ++y) {
            write_mean(out, pass, tile_x + own_x + x, tile_y + own_y + y, in_levels(sums[y][x]));
        }
    }
}
