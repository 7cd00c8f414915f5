// How the GPU programs cut up their work. Both they and the host read this file.
#ifndef HOLDFAST_DENOISE_SHAPES_H
#define HOLDFAST_DENOISE_SHAPES_H

#define DENOISE_THREADS 128

// small_blocks.cl. It is `quick` on NVIDIA cards that have shuffles and byte-wise dot products.
#define DENOISE_QUICK_CAPABILITY 61
#define DENOISE_MAX_SMALL_BLOCK 11
#define DENOISE_LANES 32
// A thread's pixels.
#define DENOISE_COLUMNS 3
#define DENOISE_ROWS(quick, channels, block) (!(quick) ? 4 : (channels) == 1 || (block) == 7 ? 8 : 7)
// The longest side of the panel of offsets that one launch takes.
#define DENOISE_PANEL(quick) ((quick) ? 28 : 21)

// tensor_blocks.cl. With a square of 4 x 4 pixels, the panel makes three whole columns of 8.
#define DENOISE_TENSOR_TILE 32
#define DENOISE_TENSOR_PANEL 21

// any_blocks.cl. The odd run keeps threads on different banks of shared memory.
#define DENOISE_MAX_BLOCK 255
#define DENOISE_ANY_RUN 7
#define DENOISE_ANY_WIDTH 112
#define DENOISE_ANY_HEIGHT 8

#endif
