// A system service, through the systemctl on the PATH.
#pragma once

#include <string>

#include "api/base/result.h"

namespace holdfast {

// With no name, it is never active and every command succeeds.
class SystemService {
public:
    explicit SystemService(std::string unit) : unit_(std::move(unit)) {}

    Result<bool> is_active() const;
    Status command(const std::string& verb) const;  // start, stop, enable or disable

private:
    Result<bool> systemctl(const std::string& verb) const;  // whether it succeeded

    std::string unit_;
};

}  // namespace holdfast
