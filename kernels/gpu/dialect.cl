// The words in which a kernel is written once and compiles both as CUDA and as OpenCL C 1.2.
// Vectors are only storage: build them with make_float4 and the like, and compute on their members.

#ifdef __CUDACC__

#define NVIDIA 1
#define NVIDIA_CAPABILITY (__CUDA_ARCH__ / 10)
#define HAS_DOUBLE 1
#ifdef MAX_REGISTERS  // a limit for each thread on NVIDIA's cards, in a program of one kernel
#define KERNEL(threads) extern "C" __global__ __launch_bounds__(threads, 65536 / MAX_REGISTERS / (threads)) void
#else
#define KERNEL(threads) extern "C" __global__ __launch_bounds__(threads) void
#endif
#define FUNCTION static __device__ __forceinline__
#define GLOBAL
#define LOCAL              // qualifies a pointer to shared memory
#define SHARED __shared__  // declares shared memory, at the top of a kernel
#define RESTRICT __restrict__

typedef unsigned char uchar;
typedef unsigned int uint;
typedef unsigned long ulong;

#define thread_index() threadIdx.x
#define group_x() blockIdx.x
#define group_y() blockIdx.y
#define sync_group() __syncthreads()
#define atomic_add(address, value) atomicAdd(address, value)
#define atomic_max(address, value) atomicMax(address, value)
#define as_uint(value) __float_as_uint(value)
#define as_float(value) __uint_as_float(value)

#else

// The host defines NVIDIA, as 0 or 1, and NVIDIA_CAPABILITY, as in DeviceInfo.
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define HAS_DOUBLE 1
#else
#define HAS_DOUBLE 0
#endif
#define SIZED_KERNEL(threads) __kernel __attribute__((reqd_work_group_size(threads, 1, 1))) void
#if NVIDIA && defined(MAX_REGISTERS)
// NVIDIA's compiler ignores the limit for a kernel that states its size, so an empty one states it instead.
#define KERNEL(threads)                       \
    SIZED_KERNEL(threads) group_size(void) {} \
    __kernel void
#else
#define KERNEL(threads) SIZED_KERNEL(threads)
#endif
#define FUNCTION static inline __attribute__((always_inline))
#define GLOBAL __global
#define LOCAL __local
#define SHARED __local
#define RESTRICT restrict

#define thread_index() ((uint)get_local_id(0))
#define group_x() ((uint)get_group_id(0))
#define group_y() ((uint)get_group_id(1))
#define sync_group() barrier(CLK_LOCAL_MEM_FENCE)
#define make_float2(x, y) ((float2)(x, y))
#define make_float4(x, y, z, w) ((float4)(x, y, z, w))
#define make_double2(x, y) ((double2)(x, y))

#endif

// A kernel that is launched with starts_early calls this before it touches anything that other launches write.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
#define await_earlier_launch() asm volatile("griddepcontrol.wait;" : : : "memory")
#else
#define await_earlier_launch()
#endif

#define PRAGMA(text) _Pragma(#text)
#define UNROLL PRAGMA(unroll)
#define UNROLL_BY(times) PRAGMA(unroll times)

// quick_sqrt, quick_rsqrt and quick_exp2 are within a few units in the last place, and may take subnormals for zero.
// rounded_product is never fused with a later sum, which error-free transformations rely on.
// multiply_add is fused only where that is fast.
#if NVIDIA

// Both of NVIDIA's compilers take PTX, so a card runs the same instructions through either.
#define PTX_FUNCTION(name, instruction)                 \
    FUNCTION float name(float x) {                      \
        float y;                                        \
        asm(instruction " %0, %1;" : "=f"(y) : "f"(x)); \
        return y;                                       \
    }
PTX_FUNCTION(quick_sqrt, "sqrt.approx.ftz.f32")
PTX_FUNCTION(quick_rsqrt, "rsqrt.approx.ftz.f32")
PTX_FUNCTION(quick_exp2, "ex2.approx.ftz.f32")
// Other vendors promise no accuracy for their native sine and cosine.
PTX_FUNCTION(nvidia_sin, "sin.approx.ftz.f32")
PTX_FUNCTION(nvidia_cos, "cos.approx.ftz.f32")

FUNCTION float rounded_product(float a, float b) {
    float product;
    asm("mul.rn.f32 %0, %1, %2;" : "=f"(product) : "f"(a), "f"(b));
    return product;
}

#define multiply_add(a, b, c) fma(a, b, c)

#else

#define quick_sqrt(x) sqrt(x)
#define quick_rsqrt(x) rsqrt(x)
#define quick_exp2(x) exp2(x)
#define rounded_product(a, b) fma(a, b, 0.0f)
#define multiply_add(a, b, c) ((a) * (b) + (c))

#endif
