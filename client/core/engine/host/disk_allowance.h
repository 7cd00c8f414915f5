// Keeps track of the disk space that the preferences still allow.
#pragma once

#include "client/core/engine/context.h"

namespace holdfast {

class DiskAllowance {
public:
    explicit DiskAllowance(Context& context) : context_(context) {}

    void step(NextWake& next_wake);

private:
    Context& context_;
    double file_bytes_ = 0;
    FileId newest_counted_{};
    MonoTime next_count_;
};

}  // namespace holdfast
