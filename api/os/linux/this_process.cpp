#include "api/os/this_process.h"

#include <sched.h>
#include <unistd.h>

#include <array>
#include <ctime>

#include "api/os/files.h"

namespace holdfast {
namespace {

Seconds read_system_clock(clockid_t which) {
    timespec now{};
    clock_gettime(which, &now);
    return std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec);
}

}  // namespace

Seconds thread_cpu_time() {
    return read_system_clock(CLOCK_THREAD_CPUTIME_ID);
}

int processor_count() {
    std::array<cpu_set_t, 8> sets{};  // one holds only 1,024
    if (sched_getaffinity(0, sizeof sets, sets.data()) == 0) return CPU_COUNT_S(sizeof sets, sets.data());
    return static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN));
}

Seconds time_since_boot() {
    return read_system_clock(CLOCK_BOOTTIME);
}

std::string boot_id() {
    return read_file("/proc/sys/kernel/random/boot_id").value_or("");
}

Path program_directory() {
    std::error_code error;
    return std::filesystem::read_symlink("/proc/self/exe", error).parent_path();
}

}  // namespace holdfast
