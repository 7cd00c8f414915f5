// The choices that every application offers on its command line.
#pragma once

#include <optional>
#include <string>

#include "api/base/time.h"
#include "api/os/files.h"

namespace holdfast::runtime {

enum class Backend { cuda, opencl, cpu };

// Under a client, init_data.xml overrides all but the back end.
struct Options {
    std::optional<Backend> backend;
    std::string device;
    unsigned threads = 0;  // 0: every processor
    Path checkpoint;       // the two generations add ".a" and ".b"
    Seconds checkpoint_period{60};
};

}  // namespace holdfast::runtime
