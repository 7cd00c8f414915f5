#include "tests/limits/cap.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>

#include "tests/support/places.h"

namespace holdfast::test {
namespace {

// RLIMIT_DATA counts what is private and writable, and so not the address space that threads reserve.
void set_caps(std::size_t mebibytes) {
    const std::string status = slurp("/proc/self/status");
    const rlim_t bytes = (std::stoul(status.substr(status.find("VmData:") + 7)) << 10) + (mebibytes << 20);
    const rlimit memory{bytes, bytes};
    const rlimit time{60, 61};
    const rlimit no_core{};
    if (::setrlimit(RLIMIT_DATA, &memory) != 0 || ::setrlimit(RLIMIT_CPU, &time) != 0) ::_exit(1);
    ::setrlimit(RLIMIT_CORE, &no_core);
}

std::string outcome_of(const std::function<std::string()>& work) {
    try {
        return work();
    } catch (const std::exception& error) {
        return std::string("threw ") + error.what();
    }
}

}  // namespace

bool caps_are_set() {
#ifdef HOLDFAST_SANITIZED
    return false;
#else
    return true;
#endif
}

std::string within_mib(std::size_t mebibytes, const std::function<std::string()>& work) {
    const Fd text(::memfd_create("outcome", MFD_CLOEXEC));
    const int pid = ::fork();
    if (pid == 0) {
        if (caps_are_set()) set_caps(mebibytes);
        ::_exit(write_all(text, outcome_of(work)) ? 0 : 1);
    }
    int status = 0;
    if (pid < 0 || ::waitpid(pid, &status, 0) != pid) return "could not be started";
    if (WIFSIGNALED(status)) return std::string("died: ") + ::strsignal(WTERMSIG(status));
    return WEXITSTATUS(status) == 0 ? slurp(fmt::format("/proc/self/fd/{}", text.get())) : "exited";
}

std::string repeated(std::string_view text, std::size_t count) {
    std::string all;
    all.reserve(text.size() * count);
    for (std::size_t i = 0; i < count; ++i) all += text;
    return all;
}

std::string numbered(std::string_view pattern, std::size_t count) {
    std::string all;
    for (std::size_t i = 0; i < count; ++i) all += fmt::format(fmt::runtime(pattern), i);
    return all;
}

}  // namespace holdfast::test
