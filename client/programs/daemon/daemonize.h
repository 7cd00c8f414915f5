// Readies the client's process to run as a service: --daemon, the duties of a container's process 1, and limits.
#pragma once

#include "api/os/files.h"

namespace holdfast {

// For process 1. Forks, and returns in the child. The parent passes signals on, reaps orphans, and exits as the child
// did. A process of its own, since waiting for any child would take exit statuses that the client is waiting for.
Status continue_under_reaper();

// --daemon: leaves the terminal, once it is known whether the client has started.
class Background {
public:
    // Forks, and returns in the child. The parent waits for `report_start`, prints any failure, and exits.
    Status enter();

    // Only the first call counts, and only after `enter`.
    void report_start(const Status& started);

private:
    Fd parent_;
};

// The limit on open files is often 1,024: too few for a host with many CPUs, transfers and managers. This raises it to
// the hard limit. HOLDFAST_FILE_LIMIT tells the supervisors the old one, which tasks get back, as select() needs.
void raise_file_limit();

}  // namespace holdfast
