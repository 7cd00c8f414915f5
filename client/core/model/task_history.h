// Tasks that have ended, and when each card worked on what.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "client/core/model/task.h"

namespace holdfast {

// Outlives the task and its project, so it names them and refers to nothing.
struct EndedTask {
    std::int64_t id = 0;  // given by the store, in rising order
    std::string project_url;
    std::string name;
    std::string project;  // its title
    std::string application;
    DeviceId device;  // the first of the cards on which it last ran; may be empty
    WallTime received;
    WallTime ended;
    Progress progress;
    int restarts = 0;
    ReportState state = ReportState::done;
    int exit_status = 0;
    std::string cause;  // unless it succeeded
    std::string stderr_tail;
};

enum class Fate { succeeded, failed, aborted };

inline Fate fate_of(const EndedTask& task) {
    if (task.state == ReportState::aborted) return Fate::aborted;
    return task.state == ReportState::done && task.exit_status == 0 ? Fate::succeeded : Fate::failed;
}

// Empty fields match everything.
struct EndedFilter {
    enum class Order { ended, name, elapsed };

    std::optional<std::int64_t> id;
    std::optional<Fate> fate;
    DeviceId device;
    std::string search;  // part of the name, in lower case
    Order order = Order::ended;
    bool descending = true;
    std::int64_t offset = 0;
    std::int64_t most = 100;
};

struct EndedPage {
    std::vector<EndedTask> tasks;
    std::int64_t total = 0;  // that pass the filter
};

// A time for which a task computed on a card without a break.
struct BusyPeriod {
    DeviceId device;
    TaskId task{};
    std::string task_name;
    WallTime from;
    std::optional<WallTime> to;  // none: it still computes
};

}  // namespace holdfast
