// The column pass: ends the inverse transform, carries, and starts the next forward one.
// See docs/developers/kernels.md.
//
// After the first butterfly a group has POINTS lines, one for each column and first digit of the frequency. A line with
// a digit above FIRST / 2 is conjugated and goes on as its mirror image. Neighbouring threads then hold rows k and -k
// of neighbouring columns, which lie side by side in memory.

#define FOLDED(digit) ((digit) > FIRST / 2 ? FIRST - (digit) : (digit) % (FIRST / 2))
#define LINE_OF(column, digit) (FOLDED(digit) * RUN + 2 * (column) + ((digit) >= FIRST / 2))

// Where each stage has its value i in shared memory. The padding spreads each over the banks.
#define PITCH (POINTS + 1)
#define SLOTS (THREADS * PITCH)
#define FIRST_SLOT (t * PITCH + LINE_OF(i / FIRST, i % FIRST))
#define SECOND_SLOT ((t / POINTS + i / SECOND * SECOND + i % SECOND * POINTS) * PITCH + t % POINTS)
#define LAST_SLOT ((t / POINTS * POINTS + i) * PITCH + t % POINTS)

// A thread's share of the last two stages.
typedef struct {
    GLOBAL double2* low;   // its first output; the lower half follows at intervals of `step`
    GLOBAL double2* high;  // the first of the upper half, which is stored as the other side and so runs backwards
    int step;
    uint thread;
    bool present;  // not an idle thread, which has no place in shared memory
    GLOBAL const double2* RESTRICT second_twiddles;
    GLOBAL const double2* RESTRICT last_twiddles;
} Line;

FUNCTION Line line_of_thread(GLOBAL double2* data, GLOBAL const double2* RESTRICT twiddles, Layout layout,
                             bool present) {
    const uint line = layout.thread % POINTS;
    const uint digit = line < RUN ? line % 2 * (FIRST / 2) : line / RUN;
    const uint side = line < RUN ? 0 : line % 2;
    const uint frequency = digit + layout.thread / POINTS * FIRST;
    const uint pitch = layout.row_words + ROW_PADDING;
    const uint column = layout.first_column + (line % RUN & ~1u);
    const Line result = {data + (frequency * pitch + column + side),
                         data + ((HEIGHT / 2 - frequency) * pitch + column + 1 - side),
                         (int)(FIRST * SECOND * pitch),
                         layout.thread,
                         present,
                         twiddles + HEIGHT + digit,
                         twiddles + frequency};
    return result;
}

FUNCTION void mirror_upper_digits(double2* u) {
    FOR(i, POINTS) if (i % FIRST > FIRST / 2) u[i] = conjugate(u[i]);
}

FUNCTION void forward_columns(Line line, LOCAL Slot* shared, double2* u, bool stores) {
    const uint t = line.thread;
    double2 v[POINTS], w[POINTS];
    FOR(column, COLUMNS) dft(u + column * FIRST, FIRST);
    mirror_upper_digits(u);
    EXCHANGE(sync_group, line.present, u, POINTS, FIRST_SLOT, true, v, POINTS, SECOND_SLOT);
    FOR(i, POINTS) if (i % SECOND > 0) v[i] = times(v[i], line.second_twiddles[i % SECOND * FIRST]);
    FOR(i, POINTS / SECOND) dft(v + i * SECOND, SECOND);
    EXCHANGE(sync_group, line.present, v, POINTS, SECOND_SLOT, true, w, POINTS, LAST_SLOT);
    FOR(i, POINTS) if (i > 0) w[i] = times(w[i], line.last_twiddles[i * FIRST * SECOND]);
    dft(w, POINTS);
    if (!stores) return;
    FOR(i, POINTS / 2) {
        store_once(line.low + i * line.step, w[i]);
        store_once(line.high - i * line.step, conjugate(w[POINTS / 2 + i]));
    }
    // Rows 0 and HEIGHT / 2 are their own mirror images.
    if (t < RUN && t % 2 == 0) {
        store_once(line.low + 1, conjugate(w[0]));
        store_once(line.high - 1, w[POINTS / 2]);
    }
}

FUNCTION void inverse_columns(Line line, LOCAL Slot* shared, double2* u) {
    const uint t = line.thread;
    double2 v[POINTS], w[POINTS];
    FOR(i, POINTS / 2) {
        w[i] = load_once(line.low + i * line.step);
        w[POINTS / 2 + i] = conjugate(load_once(line.high - i * line.step));
    }
    inverse_dft(w, POINTS);
    FOR(i, POINTS) if (i > 0) w[i] = times(w[i], conjugate(line.last_twiddles[i * FIRST * SECOND]));
    EXCHANGE(sync_group, line.present, w, POINTS, LAST_SLOT, true, v, POINTS, SECOND_SLOT);
    FOR(i, POINTS / SECOND) inverse_dft(v + i * SECOND, SECOND);
    FOR(i, POINTS) if (i % SECOND > 0) v[i] = times(v[i], conjugate(line.second_twiddles[i % SECOND * FIRST]));
    EXCHANGE(sync_group, line.present, v, POINTS, SECOND_SLOT, true, u, POINTS, FIRST_SLOT);
    mirror_upper_digits(u);
    FOR(column, COLUMNS) inverse_dft(u + column * FIRST, FIRST);
}

typedef struct {
    GLOBAL double2* data;
    GLOBAL int* residue;
    GLOBAL long* carries;
    volatile GLOBAL uint* status;
    GLOBAL const double2* RESTRICT twiddles;
    GLOBAL const double* RESTRICT weights;
    GLOBAL const uint* RESTRICT phases;
    uint row_words;
    uint bits;
    uint remainder;
    int addend;
    uint mode;
} ColumnPass;

// A group waits for the carries of the group before it, which started no later. So the first columns are done twice:
// by group 0 for their carries, and by an extra group at the end for everything else.
// `alone` says that no other threads share its barriers. Otherwise all go through them, even those not `present`.
FUNCTION void do_columns(ColumnPass pass, uint group, uint t, bool alone, bool present, LOCAL Slot* shared) {
    const bool extra = group * RUN >= pass.row_words;
    Layout layout = {pass.bits, pass.remainder, pass.row_words, t, extra ? 0 : group * RUN, pass.weights, pass.phases};
    GLOBAL int* const own_words = pass.residue + layout.first_column;
    double2 u[POINTS];
    int words[FIRST * RUN];

    await_earlier_launch();
    const bool finishes = alone || (present && group > 0);
    if (pass.mode == COLUMNS_ENTER) {
        FOR(i, FIRST * RUN) words[i] = (own_words + row_of(layout, i / RUN) * pass.row_words)[i % RUN];
    } else {
        const uint epoch = pass.status[STATUS_EPOCH], worst_so_far = pass.status[STATUS_ROUND_OFF];
        long carries[FIRST];
        inverse_columns(line_of_thread(pass.data, pass.twiddles, layout, present), shared, u);
        const uint worst = round_runs(layout, u, layout.first_column == 0 && t == 0 ? pass.addend : 0, words, carries);
        if (present && !extra) publish_carries(layout, pass.carries + group * HEIGHT, carries, epoch);
        if (present && worst > worst_so_far) atomic_max((GLOBAL uint*)pass.status + STATUS_ROUND_OFF, worst);
        if (alone && (group == 0 || pass.mode == COLUMNS_PUBLISH)) return;
        if (finishes && !await_carries(layout, pass.carries, group, extra, carries, epoch))
            pass.status[STATUS_STALLED] = 1;
        add_carries(layout, words, carries);
    }
    if (pass.mode == COLUMNS_LEAVE) {
        FOR(i, FIRST * RUN)(own_words + row_of(layout, i / RUN) * pass.row_words)[i % RUN] = words[i];
    } else {
        // Loading the tables again is cheaper than keeping what the inverse loaded.
        layout.thread = unhoisted(t);
        weigh_runs(layout, words, u);
        forward_columns(line_of_thread(pass.data, pass.twiddles, layout, present), shared, u, finishes);
    }
}
