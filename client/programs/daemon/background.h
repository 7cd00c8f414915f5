// --daemon: leaving the terminal, once it is known whether the client has started.
#pragma once

#include "api/os/files.h"

namespace holdfast {

class Background {
public:
    // Forks, and returns in the child. The parent waits for `tell`, prints any failure, and exits.
    Status enter();

    // Only the first word counts, and only after `enter`.
    void tell(const Status& started);

private:
    Fd parent_;
};

}  // namespace holdfast
