// The Lucas-Lehmer tables of the kernel benchmark. Each function says whether all residues were right.
#pragma once

#include "api/os/files.h"

namespace holdfast::bench {

// Without the path of a peer, its columns stay empty.
bool bench_lucas(const Path& prpll, const Path& cudalucas);

// Checks every length at its largest exponent against GMP, and prints its round-off and its speed.
bool bench_lucas_lengths();

}  // namespace holdfast::bench
