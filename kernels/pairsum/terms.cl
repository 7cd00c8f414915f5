// What one pair of points contributes, in each form of the sum. The records match those of gpu_summer.cpp.

#define DISTANCE 1
#define WAVE 2         // coordinates in radians
#define WAVE_PAIRED 3  // coordinates in turns, each the sum of two floats
#define WAVE_DOUBLE 4  // coordinates in turns

#define TWO_PI 6.28318530718f
#define ROUNDER 12582912.0f  // adding it and taking it away rounds a float below 2^22 to a whole number

#if FORM == DISTANCE

#define PARTS 1
typedef struct __attribute__((aligned(16))) {
    float x, y, z, re;
} Point;

#elif FORM == WAVE_DOUBLE

#define PARTS 2
typedef struct __attribute__((aligned(16))) {
    double x, y, z;
    float re, im;
} Point;

#else

#define PARTS 2
typedef struct __attribute__((aligned(16))) {
    float x, y, z, re, im, x_low, y_low, z_low;
} Point;

#endif

#if FORM == DISTANCE || FORM == WAVE
FUNCTION float separation(Point p, Point q) {
    const float x = p.x - q.x, y = p.y - q.y, z = p.z - q.z;
    return quick_sqrt(multiply_add(z, z, multiply_add(y, y, x * x)));
}
#endif

#if FORM == DISTANCE

typedef float Factor;

FUNCTION Factor factor(Point p, Point q, int row) {
    return separation(p, q);
}

FUNCTION void add_term(float* sum, Factor r, Point source) {
    sum[0] = multiply_add(r, source.re, sum[0]);
}

#else

typedef float2 Factor;  // cosine and sine

FUNCTION void add_term(float* sum, Factor f, Point source) {
    sum[0] = multiply_add(-f.y, source.im, multiply_add(f.x, source.re, sum[0]));
    sum[1] = multiply_add(f.y, source.re, multiply_add(f.x, source.im, sum[1]));
}

// For at most half a turn either way.
FUNCTION Factor by_series(float turns) {
    const float sine[] = PAIRSUM_SINE, cosine[] = PAIRSUM_COSINE;
    const float u = turns * turns;
    float s = sine[0], c = cosine[0];
    UNROLL
    for (int i = 1; i < PAIRSUM_SERIES_TERMS; ++i) {
        s = multiply_add(s, u, sine[i]);
        c = multiply_add(c, u, cosine[i]);
    }
    return make_float2(multiply_add(c, u, 1.0f), s * turns);
}

#endif

#if FORM == WAVE

// The special-function unit is the bottleneck, so some rows take the series on the idle multipliers.
#define SERIES_EVERY 8

FUNCTION Factor factor(Point p, Point q, int row) {
    const float r = separation(p, q);
#if NVIDIA
    if (row % SERIES_EVERY != SERIES_EVERY - 1) return make_float2(nvidia_cos(r), nvidia_sin(r));
#endif
    const float whole = multiply_add(r, 1 / TWO_PI, ROUNDER) - ROUNDER;
    return by_series(multiply_add(r, 1 / TWO_PI, -whole));
}

#elif FORM == WAVE_PAIRED || FORM == WAVE_DOUBLE

FUNCTION Factor by_turns(float turns) {
#if NVIDIA
    return make_float2(nvidia_cos(TWO_PI * turns), nvidia_sin(TWO_PI * turns));
#else
    return by_series(turns - rint(turns));
#endif
}

#endif

#if FORM == WAVE_PAIRED

// The square of a difference, as a rounded value and what it lacks. The high parts lie on one grid, so they subtract
// exactly.
FUNCTION float2 squared(float high, float low) {
    const float d = high + low;
    const float rest = (high - d) + low;
    const float square = rounded_product(d, d);
    return make_float2(square, fma(d + d, rest, fma(d, d, -square)));
}

FUNCTION float2 added(float2 a, float2 b) {
    const float sum = a.x + b.x;
    const float b_taken = sum - a.x;
    return make_float2(sum, ((a.x - (sum - b_taken)) + (b.x - b_taken)) + (a.y + b.y));
}

// About 44 bits of the distance without double precision, which most cards do 32 or 64 times more slowly.
FUNCTION Factor factor(Point p, Point q, int row) {
    const float2 square = added(added(squared(p.x - q.x, p.x_low - q.x_low), squared(p.y - q.y, p.y_low - q.y_low)),
                                squared(p.z - q.z, p.z_low - q.z_low));
    const float inverse = quick_rsqrt(square.x + 1e-30f);
    const float r = rounded_product(square.x, inverse);
    const float lacking = fma(-r, r, square.x) + square.y;
    return by_turns(fma(lacking, 0.5f * inverse, r - ((r + ROUNDER) - ROUNDER)));
}

#elif FORM == WAVE_DOUBLE

FUNCTION Factor factor(Point p, Point q, int row) {
    const double x = p.x - q.x, y = p.y - q.y, z = p.z - q.z;
    const double r = sqrt(x * x + y * y + z * z);
    return by_turns((float)(r - rint(r)));
}

#endif
