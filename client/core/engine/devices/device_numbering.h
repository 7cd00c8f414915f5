// Learns which application versions export the number that they are given as their own mask, and so land on the
// host's first card. Most are caught running there. One that dies there at once is given the host's numbers on trial.
#pragma once

#include "client/core/engine/tasks/active_tasks.h"

namespace holdfast {

class DeviceNumbering {
public:
    DeviceNumbering(Context& context, ActiveTasks& active_tasks) : context_(context), active_tasks_(active_tasks) {}

    Numbering for_run(const Run& run) const;

    void worked(const Run& run);  // it was seen on its own card, or finished

    // These say whether the run is to be repeated with the other numbering, rather than held against task or card.
    bool strayed(const Run& run);
    bool failed(const Run& run);

private:
    enum class Trial { on, over };

    const AppVersion& version_of(const Run& run) const { return context_.version(context_.task(run.task).version); }
    bool tells_them_apart(const Run& run) const;

    Context& context_;
    ActiveTasks& active_tasks_;
    std::map<VersionId, Trial> trials_;
};

}  // namespace holdfast
