// Applications that run inside a container or a virtual machine, which Holdfast cannot provide.
#pragma once

#include "api/base/text.h"
#include "client/core/model/version.h"

namespace holdfast {

// Servers and the stock client know them by their plan class alone.
inline bool needs_container(const VersionSpec& version) {
    return contains(version.key.plan_class, "vbox") || contains(version.key.plan_class, "docker");
}

}  // namespace holdfast
