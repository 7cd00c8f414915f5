// A system service, through the systemctl on the PATH.
#pragma once

#include <string>

#include "api/base/result.h"

namespace holdfast {

// With no name, it is never active and obeys everything.
class SystemService {
public:
    explicit SystemService(std::string unit) : unit_(std::move(unit)) {}

    Result<bool> is_active() const;
    Status command(const std::string& verb) const;  // start, stop, enable or disable

private:
    Result<int> call(const std::string& verb) const;

    std::string unit_;
};

}  // namespace holdfast
