// Ends the suspensions of projects and tasks that were asked for with a duration, also across a restart.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>

#include "api/base/files.h"
#include "client/engine/control.h"
#include "client/http/json.h"
#include "client/loop/loop.h"

namespace holdfast::web {

class TimedPauses {
public:
    using Subject = std::pair<std::string, std::string>;  // a project's URL, and a task's name or nothing

    TimedPauses(Loop& loop, Control& control, const Path& directory);

    // Call it before suspending, so that a crash in between cannot leave the suspension without its end.
    // With no duration, nothing will end it.
    Status set(const Subject& subject, std::optional<Seconds> duration);

    // What was resumed by other means is forgotten, so that its timer cannot end a later suspension.
    void changed();

    http::Json list() const;

private:
    void load();
    Status save() const;
    void review();
    bool is_over(const Subject& subject, MonoTime& end);

    Control& control_;
    Path file_;
    std::map<Subject, MonoTime> ends_;
    Watch timer_;
};

}  // namespace holdfast::web
