// This process, and the machine that it runs on.
#pragma once

#include <cstdio>
#include <map>
#include <string>

#include "api/base/time.h"

namespace holdfast {

int current_process_id();
bool is_terminal(std::FILE* stream);

std::map<std::string, std::string> current_environment();
void set_variable(const char* name, const std::string& value);  // before starting any thread

void take_lowest_priority();
void disable_core_dumps();
void limit_lifetime(Seconds limit);  // then it dies, whatever it is doing
Seconds thread_cpu_time();

// Hands the allocator's free pages back to the system.
void release_free_memory();

std::string host_name();
int processor_count();      // that this process may run on
Seconds time_since_boot();  // with the time spent asleep
std::string boot_id();      // differs after each boot; empty if it cannot be told

}  // namespace holdfast
