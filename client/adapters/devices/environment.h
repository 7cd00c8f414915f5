// The environment that probes and tasks inherit, and changes to it.
#pragma once

#include <cstdlib>

#include "api/os/process.h"

namespace holdfast::device {

inline EnvironmentChanges combined(EnvironmentChanges earlier, const EnvironmentChanges& later) {
    for (const auto& [name, value] : later) earlier[name] = value;
    return earlier;
}

// The process's own, with some changes.
struct Environment {
    EnvironmentChanges changes;

    std::optional<std::string> get(const std::string& name) const {
        if (const auto changed = changes.find(name); changed != changes.end()) return changed->second;
        const char* value = std::getenv(name.c_str());
        return value ? std::optional<std::string>(value) : std::nullopt;
    }
};

}  // namespace holdfast::device
