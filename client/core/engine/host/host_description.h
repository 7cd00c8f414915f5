// This computer as projects and applications are told of it, with its cross-project identifier (CPID).
#pragma once

#include "client/core/engine/indexed_state.h"
#include "client/core/ports/machine.h"
#include "client/core/ports/slots.h"

namespace holdfast {

struct HostDescriptionDeps {
    IndexedState& state_;
    const Settings& settings_;
    Random& random_;
    Machine& machine_;
};

class HostDescription : private HostDescriptionDeps {
public:
    explicit HostDescription(const HostDescriptionDeps& deps);

    const HostInfo& info() const { return info_; }

    void refresh();  // from the machine, the settings and a manager's labels
    void set_disk(const DiskUse& disk);
    const std::string& renew_cpid();

private:
    HostInfo info_;
};

}  // namespace holdfast
