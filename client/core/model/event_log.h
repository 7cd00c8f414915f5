// What has happened, for people to read.
#pragma once

#include <cstdint>
#include <string>

#include "client/core/model/task.h"

namespace holdfast {

enum class Severity { info, notice, error };  // a notice asks for the user's attention

struct Message {
    std::int64_t number = 0;  // from 1, in each run of the client
    WallTime time;
    Severity severity = Severity::info;
    std::string project;  // its title; empty for the client's own
    std::string text;
};

// Something that went wrong with a card or a task, or came right again.
struct Incident {
    WallTime time;
    DeviceId device;  // either may be empty
    std::string task;
    std::string happened;
    std::string done;
    Seconds work_lost{};
};

// Empty fields match everything.
struct IncidentFilter {
    DeviceId device;
    std::string task;
    int most = 100;
};

}  // namespace holdfast
