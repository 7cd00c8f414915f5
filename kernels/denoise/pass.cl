// What the denoising programs share: the description of a launch, and the sums of a pixel from start to finish.
// The build defines CHANNELS and SAMPLE_BYTES.

#define THREADS DENOISE_THREADS

#if SAMPLE_BYTES == 1
typedef uchar Sample;
#else
typedef unsigned short Sample;
#endif

// One panel of offsets over a run of tiles. Offsets count from the corner of the search window.
typedef struct {
    uint width;
    uint height;  // of the output
    uint tiles_across;
    uint first_tile;
    uint band_tile;  // the tile whose sums come first in the carry
    uint search;
    uint block;
    uint left;
    uint top;
    uint across;
    uint down;
    float per_difference;  // a weight is 2^(per_difference D + per_distance |d|^2)
    float per_distance;
} Pass;

// `columns` and `rows` give the place in `pixels` of each coordinate, mirrored, from the corner of the first block in
// the first search window. `carry` holds the sums of a band of tiles between passes.
#define PARAMETERS                                                                                               \
    GLOBAL const Sample *RESTRICT pixels, GLOBAL const uint *RESTRICT columns, GLOBAL const uint *RESTRICT rows, \
        GLOBAL float *RESTRICT carry, GLOBAL Sample *RESTRICT out, const Pass pass

typedef struct {
    float weight;
    float value[CHANNELS];
} Sums;

#if NVIDIA
PTX_FUNCTION(quick_reciprocal, "rcp.approx.ftz.f32")
#else
#define quick_reciprocal(x) (1.0f / (x))
#endif

FUNCTION bool is_first(const Pass pass) {
    return pass.left == 0 && pass.top == 0;
}

FUNCTION bool is_last(const Pass pass) {
    return pass.left + pass.across == pass.search && pass.top + pass.down == pass.search;
}

// The offset's signed distance from the middle of the search window.
FUNCTION float from_middle(const Pass pass, uint offset) {
    return (float)((int)offset - (int)(pass.search / 2));
}

// Where the calling thread, which has `count` pixels, keeps the sums of the first.
FUNCTION uint carry_place(const Pass pass, uint count) {
    return (pass.first_tile + group_x() - pass.band_tile) * count * (CHANNELS + 1) * THREADS + thread_index();
}

FUNCTION Sums take_sums(GLOBAL const float* carry, uint pixel, bool fresh) {
    Sums sums;
    carry += pixel * (CHANNELS + 1) * THREADS;
    sums.weight = fresh ? 0.0f : carry[0];
    UNROLL for (int c = 0; c < CHANNELS; ++c) sums.value[c] = fresh ? 0.0f : carry[(c + 1) * THREADS];
    return sums;
}

FUNCTION void keep_sums(GLOBAL float* carry, uint pixel, Sums sums) {
    carry += pixel * (CHANNELS + 1) * THREADS;
    carry[0] = sums.weight;
    UNROLL for (int c = 0; c < CHANNELS; ++c) carry[(c + 1) * THREADS] = sums.value[c];
}

FUNCTION void write_mean(GLOBAL Sample* out, const Pass pass, uint x, uint y, Sums sums) {
    if (x >= pass.width || y >= pass.height) return;
    const float share = quick_reciprocal(sums.weight);
    UNROLL for (int c = 0; c < CHANNELS; ++c) {
        const uint level = (uint)rint(fmax(sums.value[c] * share, 0.0f));
        out[(y * pass.width + x) * CHANNELS + c] = (Sample)min(level, (1u << 8 * SAMPLE_BYTES) - 1);
    }
}
