#include "api/os/this_process.h"

#include <malloc.h>
#include <unistd.h>

#include <array>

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

void release_free_memory() {
    ::malloc_trim(0);
}

}  // namespace holdfast
