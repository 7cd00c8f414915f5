// How much of the sandbox a kernel can enforce.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace holdfast {

// Version 1 forbids every rename across directories, which applications need.
inline constexpr int least_landlock_abi = 2;

// The running kernel's version of Landlock; 0 if it has none, or has it switched off.
int landlock_abi();

// The broker reads the arguments of a task's system calls from its memory.
bool may_read_descendants();
std::string gap_without_broker(std::string_view cause);

// What a task can still do on a kernel of that version, beyond what no kernel stops (docs/reference/security.md).
// Whole sentences; none for a kernel that enforces everything.
std::vector<std::string> sandbox_gaps(int abi);

}  // namespace holdfast
