// This process, and the machine that it runs on.
#pragma once

#include <cstdio>
#include <string>

namespace holdfast {

int current_process_id();
std::string host_name();
bool is_terminal(std::FILE* stream);

// Hands the allocator's free pages back to the system.
void release_free_memory();

}  // namespace holdfast
