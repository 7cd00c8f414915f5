// Complex arithmetic, and the short discrete Fourier transforms that a thread does in its registers.
// All take and leave their values in natural order, with exp(-2 pi i / n) as the root.

#define ROOT_HALF 0.7071067811865476
#define COS_SIXTEENTH 0.9238795325112867
#define SIN_SIXTEENTH 0.3826834323650898

FUNCTION double2 plus(double2 a, double2 b) {
    return make_double2(a.x + b.x, a.y + b.y);
}

FUNCTION double2 minus(double2 a, double2 b) {
    return make_double2(a.x - b.x, a.y - b.y);
}

FUNCTION double2 times(double2 a, double2 b) {
    return make_double2(fma(a.x, b.x, -a.y * b.y), fma(a.x, b.y, a.y * b.x));
}

FUNCTION double2 conjugate(double2 a) {
    return make_double2(a.x, -a.y);
}

// a + factor b
FUNCTION double2 plus_scaled(double2 a, double factor, double2 b) {
    return make_double2(fma(factor, b.x, a.x), fma(factor, b.y, a.y));
}

// Times -i.
FUNCTION double2 quarter_turn(double2 a) {
    return make_double2(a.y, -a.x);
}

// Times 1 - i: an eighth of a turn, but for a factor of ROOT_HALF that the next sum takes in for free.
FUNCTION double2 long_eighth_turn(double2 a) {
    return make_double2(a.x + a.y, a.y - a.x);
}

FUNCTION void dft2(double2* v) {
    const double2 first = v[0];
    v[0] = plus(first, v[1]);
    v[1] = minus(first, v[1]);
}

// Of a, b, scale c and d.
FUNCTION void dft4_of(double2* out, int step, double2 a, double2 b, double scale, double2 c, double2 d) {
    const double2 even_sum = plus_scaled(a, scale, c), even_difference = plus_scaled(a, -scale, c);
    const double2 odd_sum = plus(b, d), odd_difference = quarter_turn(minus(b, d));
    out[0] = plus(even_sum, odd_sum);
    out[step] = plus(even_difference, odd_difference);
    out[2 * step] = minus(even_sum, odd_sum);
    out[3 * step] = minus(even_difference, odd_difference);
}

// Of a, b, c and d turned by 0, 1, 2 and 3 eighths.
FUNCTION void dft4_of_eighths(double2* out, int step, double2 a, double2 b, double2 c, double2 d) {
    const double2 even_sum = plus(a, quarter_turn(c)), even_difference = minus(a, quarter_turn(c));
    const double2 odd_sum = long_eighth_turn(plus(b, quarter_turn(d)));
    const double2 odd_difference = quarter_turn(long_eighth_turn(minus(b, quarter_turn(d))));
    out[0] = plus_scaled(even_sum, ROOT_HALF, odd_sum);
    out[step] = plus_scaled(even_difference, ROOT_HALF, odd_difference);
    out[2 * step] = plus_scaled(even_sum, -ROOT_HALF, odd_sum);
    out[3 * step] = plus_scaled(even_difference, -ROOT_HALF, odd_difference);
}

FUNCTION void dft8(double2* v) {
    double2 sums[4], differences[4];
    FOR(i, 4) {
        sums[i] = plus(v[i], v[i + 4]);
        differences[i] = minus(v[i], v[i + 4]);
    }
    dft4_of(v, 2, sums[0], sums[1], 1, sums[2], sums[3]);
    dft4_of_eighths(v + 1, 2, differences[0], differences[1], differences[2], differences[3]);
}

FUNCTION void dft16(double2* v) {
    const double2 one = make_double2(COS_SIXTEENTH, -SIN_SIXTEENTH);
    const double2 three = make_double2(SIN_SIXTEENTH, -COS_SIXTEENTH);
    const double2 nine = make_double2(-COS_SIXTEENTH, SIN_SIXTEENTH);
    double2 u[16];
    FOR(i, 4) dft4_of(u + i, 4, v[i], v[i + 4], 1, v[i + 8], v[i + 12]);
    dft4_of(v, 4, u[0], u[1], 1, u[2], u[3]);
    dft4_of(v + 1, 4, u[4], times(u[5], one), ROOT_HALF, long_eighth_turn(u[6]), times(u[7], three));
    dft4_of_eighths(v + 2, 4, u[8], u[9], u[10], u[11]);
    dft4_of(v + 3, 4, u[12], times(u[13], three), ROOT_HALF, quarter_turn(long_eighth_turn(u[14])), times(u[15], nine));
}

// For a power of two up to 16.
FUNCTION void dft(double2* v, int n) {
    if (n == 2) dft2(v);
    if (n == 4) dft4_of(v, 1, v[0], v[1], 1, v[2], v[3]);
    if (n == 8) dft8(v);
    if (n == 16) dft16(v);
}

// Makes a forward transform into an inverse one, short of the factor 1 / n.
FUNCTION void reverse_frequencies(double2* v, int n) {
    FOR(i, (n - 1) / 2) {
        const double2 low = v[i + 1];
        v[i + 1] = v[n - 1 - i];
        v[n - 1 - i] = low;
    }
}

FUNCTION void inverse_dft(double2* v, int n) {
    dft(v, n);
    reverse_frequencies(v, n);
}
