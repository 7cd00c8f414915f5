#include "api/os/this_process.h"

#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

namespace holdfast {

int current_process_id() {
    return ::getpid();
}

std::string host_name() {
    std::array<char, 256> name{};
    ::gethostname(name.data(), name.size() - 1);
    return name.data();
}

bool is_terminal(std::FILE* stream) {
    return ::isatty(::fileno(stream)) == 1;
}

std::map<std::string, std::string> current_environment() {
    std::map<std::string, std::string> variables;
    for (char** entry = environ; *entry != nullptr; ++entry) {
        const std::string_view text = *entry;
        if (const std::size_t at = text.find('='); at != std::string_view::npos)
            variables.emplace(text.substr(0, at), text.substr(at + 1));
    }
    return variables;
}

void set_variable(const char* name, const std::string& value) {
    if (::setenv(name, value.c_str(), 1) != 0) throw std::bad_alloc();
}

void take_lowest_priority() {
    ::setpriority(PRIO_PROCESS, 0, PRIO_MAX - 1);
}

void disable_core_dumps() {
    const rlimit none{0, 0};
    ::setrlimit(RLIMIT_CORE, &none);
}

void limit_lifetime(Seconds limit) {
    ::alarm(static_cast<unsigned>(limit.count()));
}

void release_free_memory() {
    ::malloc_trim(0);
}

}  // namespace holdfast
