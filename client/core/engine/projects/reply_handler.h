// Takes a scheduler's reply into the state.
#pragma once

#include "client/core/engine/host/host_description.h"
#include "client/core/engine/projects/anonymous_platform.h"
#include "client/core/engine/projects/global_prefs.h"
#include "client/core/engine/tasks/exit_handler.h"

namespace holdfast {

struct ReplyHandlerDeps {
    const EngineClock& clock_;
    IndexedState& state_;
    const Settings& settings_;
    const TakeSnapshot& snapshot_;
    MessageLog& log_;
    Slots& slots_;
    BoincFiles& boinc_files_;
    HostDescription& host_description_;
    GlobalPrefs& global_prefs_;
    TaskHistory& history_;
    FileTransfers& transfers_;
    TaskLifecycle& lifecycle_;
    ExitHandler& exit_handler_;
    AnonymousPlatform& anonymous_platform_;
};

class ReplyHandler : private ReplyHandlerDeps {
public:
    explicit ReplyHandler(const ReplyHandlerDeps& deps) : ReplyHandlerDeps(deps) {}

    void take_messages(const Project& project, const SchedulerReply& reply, bool asked_for_work);
    void take_account(Project& project, const SchedulerReply& reply);  // and the project's settings

    // Tasks, files, acknowledgements and aborts. Gives the number of new tasks of each version.
    std::map<VersionId, int> take_work(ProjectId project, SchedulerReply reply);

private:
    void record_credit(Project& project);
};

}  // namespace holdfast
