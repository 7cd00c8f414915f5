// Sums a run of tiles (see tiles.h), and folds their sums into the totals in the order of the tiles' numbers.
// No atomics: the bits of a total depend neither on scheduling nor on where the host cuts its slices.

#if !NVIDIA || !defined(COLUMNS_AT_ONCE)
#undef COLUMNS_AT_ONCE
#define COLUMNS_AT_ONCE 1
#endif

#define LANES (PAIRSUM_BLOCK / ROWS)  // a thread keeps ROWS points in registers
#define BATCH (LANES / PARTS)         // columns between barriers: one sum for each thread to finish
#define SIDE (PAIRSUM_BLOCK * PARTS)  // a tile's values for its rows, or for its columns
#define PITCH (LANES / 4 + 1)         // the padding keeps threads on different banks
#define FOLD_THREADS 128

// A 16-byte load fixes which register bank each member lands in. Columns pass through shared memory with neighbouring
// members exchanged, so that subtracting a column from a row reads one operand from each bank.
FUNCTION Point crossed(Point p) {
    Point result = p;
#if FORM != WAVE_DOUBLE
    result.x = p.y;
    result.y = p.x;
    result.z = p.re;
    result.re = p.z;
#endif
    return result;
}

FUNCTION float sum_of_shares(LOCAL const float4* shares) {
    float4 sum = shares[0];
    UNROLL
    for (int i = 1; i < LANES / 4; ++i) {
        const float4 next = shares[i];
        sum = make_float4(sum.x + next.x, sum.y + next.y, sum.z + next.z, sum.w + next.w);
    }
    return (sum.x + sum.y) + (sum.z + sum.w);
}

// A group takes one tile. Each pair is evaluated once and added to both its row and its column.
KERNEL(LANES)
sum_tiles(GLOBAL const Point* RESTRICT points, GLOBAL float* RESTRICT sides, uint blocks, uint first_diagonal,
          uint first_block) {
    SHARED Point columns[BATCH];
    SHARED float4 shares[LANES * PITCH];

    const uint lane = thread_index();
    const uint row_block = (first_block + group_x()) % blocks;
    const uint column_block = (row_block + first_diagonal + (first_block + group_x()) / blocks) % blocks;
    GLOBAL const Point* const column_points = points + column_block * PAIRSUM_BLOCK + lane % BATCH;
    GLOBAL float* const out = sides + group_x() * (2 * SIDE);

    Point rows[ROWS];
    float totals[ROWS * PARTS];
    UNROLL
    for (int row = 0; row < ROWS; ++row) rows[row] = points[row_block * PAIRSUM_BLOCK + row * LANES + lane];
    UNROLL
    for (int i = 0; i < ROWS * PARTS; ++i) totals[i] = 0;

    Point coming = column_points[0];
    UNROLL_BY(1)
    for (uint first = 0; first < PAIRSUM_BLOCK; first += BATCH) {
        if (lane < BATCH) columns[lane] = crossed(coming);
        sync_group();
        coming = column_points[(first + BATCH) % PAIRSUM_BLOCK];

        // Short runs of additions keep rounding errors from piling up when all terms are alike.
        float sums[ROWS * PARTS];
        UNROLL
        for (int i = 0; i < ROWS * PARTS; ++i) sums[i] = 0;
        UNROLL_BY(COLUMNS_AT_ONCE)
        for (int column = 0; column < BATCH; ++column) {
            const Point q = crossed(columns[column]);
            float share[PARTS] = {0};
            UNROLL
            for (int row = 0; row < ROWS; ++row) {
                const Factor f = factor(rows[row], q, row);
                add_term(sums + row * PARTS, f, q);
                add_term(share, f, rows[row]);
            }
            UNROLL
            for (int part = 0; part < PARTS; ++part) {
                ((LOCAL float*)shares)[(column * PARTS + part) * (4 * PITCH) + lane] = share[part];
            }
        }
        UNROLL
        for (int i = 0; i < ROWS * PARTS; ++i) totals[i] += sums[i];

        sync_group();
        out[SIDE + first * PARTS + lane] = sum_of_shares(shares + lane * PITCH);
    }
    UNROLL
    for (int i = 0; i < ROWS * PARTS; ++i) out[(i / PARTS * LANES + lane) * PARTS + i % PARTS] = totals[i];
}

// As add_to in tiles.h. Adding zero changes nothing.
FUNCTION float2 add_to(float2 total, float value) {
    const float sum = total.x + value;
    const float taken = sum - total.x;
    return make_float2(sum, total.y + ((total.x - (sum - taken)) + (value - taken)));
}

// A thread takes one total. Its block meets each diagonal twice: as a tile's rows, and as another's columns.
KERNEL(FOLD_THREADS)
fold_tiles(GLOBAL float2* RESTRICT totals, GLOBAL const float* RESTRICT sides, uint blocks, uint first_diagonal,
           uint first_block, uint tiles) {
    const uint index = group_x() * FOLD_THREADS + thread_index();
    const uint block = index / SIDE;
    GLOBAL const float* const mine = sides + index % SIDE;
    const uint diagonals = (first_block + tiles - 1) / blocks + 1;

    float2 total = totals[index];
    UNROLL_BY(8)
    for (uint step = 0; step < diagonals; ++step) {
        const uint diagonal = first_diagonal + step;
        const bool wraps = block < diagonal;
        // Tiles before the first wrap round to large numbers.
        const uint row_tile = step * blocks + block - first_block;
        const uint column_tile = row_tile - diagonal + (wraps ? blocks : 0);
        const float as_row = row_tile < tiles ? mine[row_tile * (2 * SIDE)] : 0.0f;
        const float as_column = column_tile < tiles && diagonal > 0 ? mine[column_tile * (2 * SIDE) + SIDE] : 0.0f;
        total = add_to(add_to(total, wraps ? as_row : as_column), wraps ? as_column : as_row);
    }
    totals[index] = total;
}
