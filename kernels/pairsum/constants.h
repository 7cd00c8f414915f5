// Numbers that the GPU program and the host code of the pair sums share. This file is C++, CUDA and OpenCL C.
#ifndef HOLDFAST_KERNELS_PAIRSUM_CONSTANTS_H
#define HOLDFAST_KERNELS_PAIRSUM_CONSTANTS_H

#define PAIRSUM_BLOCK 512  // points along each side of a tile

// Minimax fits on |t| <= 1/2, highest power first, with u = t * t:
// sin(2 pi t) = t * SINE(u) within 1e-7, and cos(2 pi t) = 1 + u * COSINE(u) within 2e-8.
#define PAIRSUM_SINE {-12.2712602f, 41.2053934f, -76.5801002f, 81.5961838f, -41.3414214f, 6.28318282f}
#define PAIRSUM_COSINE {6.54589223f, -25.9814606f, 60.1719063f, -85.4507695f, 64.9391622f, -19.7392058f}
#define PAIRSUM_SERIES_TERMS 6

#endif
