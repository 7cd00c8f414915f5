#include "client/programs/probe/output.h"

#include <fcntl.h>
#include <unistd.h>

namespace holdfast::probe {

Output::Output() : fd_(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3)) {
    dup2(STDERR_FILENO, STDOUT_FILENO);
}

void Output::write(const device::Record& record) const {
    if (!write_all(fd_, record.line())) leave(1);
}

void Output::leave(int status) {
    _exit(status);
}

}  // namespace holdfast::probe
