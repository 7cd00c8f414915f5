// Stands for a program that was made for another device.

#ifndef __CUDACC__
#error this program is for another device
#endif

KERNEL(1) mark(GLOBAL uint* out) {
    *out = 1;
}
