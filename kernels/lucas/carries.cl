// Between the inverse and the forward transform: weights, rounding and carries.
//
// A column of FIRST x SECOND x POINTS numbers goes through butterflies of those lengths. A group takes COLUMNS of them.
// Here each thread has FIRST runs, THREADS rows apart, of RUN neighbouring words.

#define COLUMNS (POINTS / FIRST)
#define RUN (2 * COLUMNS)
#define THREADS (SECOND * POINTS)
#define HEIGHT (FIRST * THREADS)

// Adding this leaves a double's nearest integer in its low bits.
#define ROUNDER 6755399441055744.0
#define TAG_BITS 16
#define TAG_MASK 0xffff
// Some 10 ms. A neighbour that is running needs a few microseconds.
#define MOST_POLLS 20000

// Word j starts at bit ceil(j p / length), and weighs 2 to the power of what that rounding adds: its phase. The start,
// the phase and the weight are each made of a part for the row and a part for the column. Phases count in units of
// 2^-31.
typedef struct {
    uint bits;       // p / length
    uint remainder;  // p % length
    uint row_words;
    uint thread;
    uint first_column;                      // in words
    GLOBAL const double* RESTRICT weights;  // of rows, their inverses, then the same of columns
    GLOBAL const uint* RESTRICT phases;     // of columns, and of one more
} Layout;

FUNCTION uint row_of(Layout layout, int run) {
    return layout.thread + run * THREADS;
}

// 1 if the two phases add up to a whole bit.
FUNCTION int overflow_of(Layout layout, int run, int word) {
    const uint of_row = (0 - row_of(layout, run) * layout.remainder) % HEIGHT * (0x80000000u / HEIGHT);
    return (of_row + layout.phases[layout.first_column + word]) >> 31;
}

FUNCTION int bits_of(Layout layout, int run, int word) {
    GLOBAL const uint* RESTRICT const phase = layout.phases + layout.first_column + word;
    return layout.bits + (phase[1] > phase[0]) + overflow_of(layout, run, word) - overflow_of(layout, run, word + 1);
}

// The inverse also undoes the transform's own factor.
FUNCTION double weight_of(Layout layout, int run, int word, bool inverse) {
    const double weight = (layout.weights + layout.thread)[inverse * HEIGHT + run * THREADS] *
                          (layout.weights + inverse * layout.row_words + layout.first_column)[2 * HEIGHT + word];
    return with_upper_half(weight,
                           upper_half(weight) + overflow_of(layout, run, word) * (inverse ? 0x100000 : -0x100000));
}

// Gives the signed word at the bottom of `value`, and leaves the carry there.
FUNCTION int take_word(long* value, int bits) {
    const int top = (int)((uint)*value << (32 - bits));
    *value = (*value >> bits) + ((uint)top >> 31);
    return top >> (32 - bits);
}

// Carries along each run. Returns the upper half of the largest round-off; NaN counts as huge.
FUNCTION uint round_runs(Layout layout, const double2* v, int addend, int* words, long* carries) {
    uint worst = 0;
    float worst_of_rest = 0;
    FOR(run, FIRST) {
        long carry = run == 0 ? addend : 0;
        FOR(word, RUN) {
            const double2 both = v[word / 2 * FIRST + run];
            const double value = word % 2 == 0 ? both.x : both.y;
            const double weight = weight_of(layout, run, word, true);
            const double rounded = fma(value, weight, ROUNDER);
            // Read as floats, the upper halves compare in one instruction. That would miss a NaN, but a NaN fills its
            // whole column, so it is enough to compare one run as integers.
            const int error = upper_half(fma(value, weight, ROUNDER - rounded));
            if (run == 0) worst = max(worst, (uint)error & 0x7fffffff);
            if (run > 0) worst_of_rest = fmax(worst_of_rest, fabs(as_float(error)));
            carry += as_long(rounded) - as_long(ROUNDER);
            words[run * RUN + word] = take_word(&carry, bits_of(layout, run, word));
        }
        carries[run] = carry;
    }
    return max(worst, as_uint(worst_of_rest));
}

// Each carry bears the epoch, so no flag and no fence is needed.
FUNCTION void publish_carries(Layout layout, volatile GLOBAL long* to, const long* carries, uint epoch) {
    FOR(run, FIRST)(to + layout.thread)[run * THREADS] = (long)((ulong)carries[run] << TAG_BITS | (epoch & TAG_MASK));
}

// False if they did not come. The first columns follow the last ones of the row before. Their group is about to
// overwrite what group 0 reads, so it waits for that one too.
FUNCTION bool await_carries(Layout layout, volatile GLOBAL const long* all, uint group, bool wraps, long* carries,
                            uint epoch) {
    volatile GLOBAL const long* const from = all + (group - 1) * HEIGHT;
    uint stale = 1;
    UNROLL_BY(1)
    for (uint poll = 0; stale != 0 && poll < MOST_POLLS; ++poll) {
        carries[0] = from[(row_of(layout, 0) - wraps) % HEIGHT];
        FOR(run, FIRST) if (run > 0) carries[run] = (from + layout.thread - wraps)[run * THREADS];
        stale = wraps ? ((uint)all[0] ^ epoch) & TAG_MASK : 0;
        FOR(run, FIRST) stale |= ((uint)carries[run] ^ epoch) & TAG_MASK;
    }
    FOR(run, FIRST) carries[run] >>= TAG_BITS;
    return stale == 0;
}

// A carry is spent after a word or two. The next word takes the rest and may end a little out of its range.
FUNCTION void add_carries(Layout layout, int* words, const long* carries) {
    const int reach = RUN == 2 ? 1 : 2;
    FOR(run, FIRST) {
        long carry = carries[run];
        FOR(word, reach) {
            carry += words[run * RUN + word];
            words[run * RUN + word] = take_word(&carry, bits_of(layout, run, word));
        }
        words[run * RUN + reach] += (int)carry;
    }
}

FUNCTION void weigh_runs(Layout layout, const int* words, double2* v) {
    FOR(run, FIRST) {
        FOR(column, COLUMNS) {
            const int at = run * RUN + 2 * column;
            v[column * FIRST + run] = make_double2(words[at] * weight_of(layout, run, 2 * column, false),
                                                   words[at + 1] * weight_of(layout, run, 2 * column + 1, false));
        }
    }
}
