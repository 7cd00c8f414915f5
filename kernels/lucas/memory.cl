// Moves the transform's complex numbers between device memory, shared memory and registers.

#if defined(FIRST) && defined(ROW_FIRST)
#define CHAINED 1
#else
#define CHAINED 0
#endif

#ifdef __CUDACC__
#define as_long(value) __double_as_longlong(value)
#define as_double(value) __longlong_as_double(value)
#define upper_half(value) __double2hiint(value)
#define with_upper_half(value, half) __hiloint2double(half, __double2loint(value))
#else
#define upper_half(value) as_int2(value).y
#define with_upper_half(value, half) as_double((int2)(as_int2(value).x, half))
#endif

// Unrolling keeps arrays in a card's registers. On a CPU it only makes the compiler slow.
#if defined(__CUDACC__) || !(defined(__x86_64__) || defined(__aarch64__))
#define FOR(i, count) UNROLL for (int i = 0; i < (count); ++i)
#else
#define FOR(i, count) UNROLL_BY(1) for (int i = 0; i < (count); ++i)
#endif

#if NVIDIA

// The data is read once in a pass, so it goes round the first-level cache and leaves that to the tables. That also lets
// a chain see what other groups have written.
FUNCTION double2 load_once(GLOBAL const double2* from) {
    double2 value;
    asm volatile("ld.global.cg.v2.f64 {%0, %1}, [%2];" : "=d"(value.x), "=d"(value.y) : "l"(from));
    return value;
}

FUNCTION void store_once(GLOBAL double2* to, double2 value) {
    asm volatile("st.global.cg.v2.f64 [%0], {%1, %2};" : : "l"(to), "d"(value.x), "d"(value.y));
}

#define fetch_early(from) asm volatile("prefetch.global.L2 [%0];" : : "l"(from))

// Makes the group's stores, up to its last barrier, visible to all others.
#define fence_device() asm volatile("fence.acq_rel.gpu;" : : : "memory")

// Keeps the compiler from moving all that depends on the value out of a loop, which would cost too many registers.
FUNCTION uint unhoisted(uint value) {
    asm volatile("" : "+r"(value));
    return value;
}

// Enough where every exchange stays within 32 neighbouring threads.
#define sync_neighbours() asm volatile("bar.warp.sync 0xffffffff;" : : : "memory")

#else

#define load_once(from) (*(from))
#define store_once(to, value) (*(to) = (value))
#define fetch_early(from)
#define fence_device() mem_fence(CLK_GLOBAL_MEM_FENCE)
#define unhoisted(value) (value)
#define sync_neighbours() sync_group()

#endif

// Idle threads get zeros in a chain: were their values left undefined, those would hold registers all round its loop.
#define TAKE(takes, count, target, slot, zero) \
    if (takes) {                               \
        FOR(i, count) target = shared[slot];   \
    } else if (CHAINED) {                      \
        FOR(i, count) target = zero;           \
    }

// EXCHANGE passes from[i] through shared[from_slot] and fills to[i] from shared[to_slot]; the slots are expressions in
// i. It begins without a barrier, so a thread may write only the slots that it read in the exchange before.
// Where whole numbers would not fit in 48 KiB, the real and the imaginary parts take turns.
#if ROW_FIRST * ROW_POINTS * ROW_POINTS <= 2560 && SECOND * POINTS * POINTS <= 2560

typedef double2 Slot;

#define EXCHANGE(sync, gives, from, from_count, from_slot, takes, to, to_count, to_slot) \
    do {                                                                                 \
        if (gives) FOR(i, from_count) shared[from_slot] = from[i];                       \
        sync();                                                                          \
        TAKE(takes, to_count, to[i], to_slot, make_double2(0, 0))                        \
    } while (0)

#else

typedef double Slot;

#define EXCHANGE(sync, gives, from, from_count, from_slot, takes, to, to_count, to_slot) \
    do {                                                                                 \
        if (gives) FOR(i, from_count) shared[from_slot] = from[i].x;                     \
        sync();                                                                          \
        TAKE(takes, to_count, to[i].x, to_slot, 0)                                       \
        sync();                                                                          \
        if (gives) FOR(i, from_count) shared[from_slot] = from[i].y;                     \
        sync();                                                                          \
        TAKE(takes, to_count, to[i].y, to_slot, 0)                                       \
    } while (0)

#endif
