// Keeps up to date what others find in the data directory while the client runs, and after it has crashed.
#pragma once

#include "client/core/engine/context.h"

namespace holdfast {

class StateSummary {
public:
    explicit StateSummary(Context& context) : context_(context) {}

    void step(NextWake& next_wake);

private:
    void protect_slots();

    Context& context_;
    std::optional<std::string> identity_;  // as last written
    std::string figures_;
    MonoTime written_;
    int protected_slots_ = 0;
};

}  // namespace holdfast
