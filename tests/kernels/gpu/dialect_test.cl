// Uses what transforms and image filters need of the dialect.

// Reverses each group's run of complex numbers through shared memory, and scales them.
KERNEL(64) reverse(GLOBAL double2* values, double shift) {
    SHARED double2 staged[64];
    GLOBAL double2* const run = values + group_x() * 64;
    staged[thread_index()] = run[thread_index()];
    sync_group();
    const double2 other = staged[63 - thread_index()];
    run[thread_index()] = make_double2(fma(other.x, (double)SCALE, shift), other.y);
}

// Counts the threads of a grid, and finds the largest 2^(row of groups).
KERNEL(32) survey(GLOBAL uint* results) {
    atomic_add(results, 1u);
    atomic_max(results + 1, as_uint(quick_exp2((float)group_y())));
}
