// The peer of the pair sums on a GPU: the usual n-body kernel, with sources in shared memory, several targets a thread,
// the sources cut into slices to fill the card, and fast intrinsics. It evaluates every pair twice.

#define THREADS 256
#define TARGETS 8

#if !NVIDIA
#define nvidia_sin(x) native_sin(x)
#define nvidia_cos(x) native_cos(x)
#endif

// The peer gets our remedy for register bank conflicts too.
FUNCTION float4 crossed(float4 p) {
    return make_float4(p.y, p.x, p.w, p.z);
}

// The number of points is a multiple of THREADS * TARGETS and of THREADS * slices.
KERNEL(THREADS)
sum_slice(GLOBAL const float4* RESTRICT points, GLOBAL const float* RESTRICT imaginary, GLOBAL float2* RESTRICT slices,
          uint count, uint slice_length, float k) {
    SHARED float4 sources[THREADS];
    SHARED float sources_im[THREADS];
    const uint first = group_x() * THREADS * TARGETS + thread_index();
    float4 targets[TARGETS];
    float2 sums[TARGETS];
    UNROLL
    for (int t = 0; t < TARGETS; ++t) {
        targets[t] = points[first + t * THREADS];
        sums[t] = make_float2(0.0f, 0.0f);
    }
    for (uint tile = group_y() * slice_length; tile < (group_y() + 1) * slice_length; tile += THREADS) {
        sync_group();
        sources[thread_index()] = crossed(points[tile + thread_index()]);
        if (WAVE) sources_im[thread_index()] = imaginary[tile + thread_index()];
        sync_group();
        UNROLL_BY(SOURCES_AT_ONCE)
        for (int j = 0; j < THREADS; ++j) {
            const float4 q = crossed(sources[j]);
            UNROLL
            for (int t = 0; t < TARGETS; ++t) {
                const float x = targets[t].x - q.x, y = targets[t].y - q.y, z = targets[t].z - q.z;
                const float r = quick_sqrt(x * x + y * y + z * z);
                if (WAVE) {
                    const float c = nvidia_cos(k * r), s = nvidia_sin(k * r);
                    sums[t].x = fma(-s, sources_im[j], fma(c, q.w, sums[t].x));
                    sums[t].y = fma(c, sources_im[j], fma(s, q.w, sums[t].y));
                } else {
                    sums[t].x = fma(r, q.w, sums[t].x);
                }
            }
        }
    }
    UNROLL
    for (int t = 0; t < TARGETS; ++t) slices[group_y() * count + first + t * THREADS] = sums[t];
}

KERNEL(THREADS)
add_slices(GLOBAL const float2* RESTRICT slices, GLOBAL float* RESTRICT out, uint count, uint slice_count, float k) {
    const uint i = group_x() * THREADS + thread_index();
    float re = 0, im = 0;
    for (uint slice = 0; slice < slice_count; ++slice) {
        re += slices[slice * count + i].x;
        im += slices[slice * count + i].y;
    }
    if (WAVE) {
        out[2 * i] = re;
        out[2 * i + 1] = im;
    } else {
        out[i] = k * re;
    }
}
