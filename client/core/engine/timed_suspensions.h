// Suspends and resumes projects and tasks, and ends the suspensions that were asked for with a duration.
#pragma once

#include <optional>
#include <set>

#include "client/core/engine/context.h"

namespace holdfast {

class TimedSuspensions {
public:
    explicit TimedSuspensions(Context& context);

    // Each replaces the earlier order, and its end.
    Status set(ProjectId id, bool suspended, std::optional<Seconds> duration = std::nullopt);
    Status set(TaskId id, bool suspended, std::optional<Seconds> duration = std::nullopt);

    void step(NextWake& next_wake);

private:
    std::optional<MonoTime> end_of(std::optional<Seconds> duration) const;

    Context& context_;
    std::set<TaskId> tasks_;  // that may have an end
};

}  // namespace holdfast
