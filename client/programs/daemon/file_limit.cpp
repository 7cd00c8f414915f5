#include "client/programs/daemon/file_limit.h"

#include <sys/resource.h>

#include <cstdlib>
#include <string>

namespace holdfast {

void raise_file_limit() {
    rlimit limit{};
    if (::getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
    ::setenv("HOLDFAST_FILE_LIMIT", std::to_string(limit.rlim_cur).c_str(), 1);
    limit.rlim_cur = limit.rlim_max;
    ::setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace holdfast
