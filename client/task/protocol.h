// What passes between the supervisor and the program that started it: a plan, commands, reports and a record.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "api/base/time.h"
#include "client/child/spawn.h"
#include "client/model/card.h"
#include "client/task/sandbox.h"

namespace holdfast {

struct ShareToLock {
    Path lock_file;
    Share share = whole_card;

    bool operator==(const ShareToLock&) const = default;
};

struct SupervisorPlan {
    std::vector<std::string> command;
    EnvironmentChanges environment;  // for the task alone: a project's libraries must not load into the supervisor
    std::vector<ShareToLock> claims;
    Seconds patience{1};  // for the claims
    Seconds grace{10};    // between asking the task to stop and killing it, when its starter has died
    std::optional<int> nice;
    bool idle_policy = false;

    int link = -1;  // the descriptor of a socket to the starter

    // For a BOINC application, the descriptor of its locked slot, which becomes the working directory.
    // Without one the command is any program, and keeps its starter's terminal and process group.
    int slot = -1;
    std::vector<Path> outputs;  // relative to the slot; flushed if the starter is not there to do it
    std::optional<Sandbox> sandbox;

    bool operator==(const SupervisorPlan&) const = default;
};

std::vector<std::string> to_arguments(const SupervisorPlan& plan);
Result<SupervisorPlan> plan_from_arguments(const std::vector<std::string>& arguments);

struct LinkMessage {
    enum class Kind : char {
        // To the supervisor.
        release = 'r',
        kill = 'k',    // the whole tree; before the start, give up
        signal = 'g',  // pass on signal `number`, unless the terminal has sent it to the whole group
        // From it.
        started = 'S',     // `number` is the pid
        stuck = 'T',       // a process has outlived SIGKILL for some seconds
        busy = 'B',        // `number` is the index of the claim
        unlockable = 'U',  // likewise, and `text` says why
        failed = 'F',      // `number` is errno, and `text` says why
        ended = 'E',       // `number` is the wait status
        closed = 'C',      // never sent: the other side has gone
    };

    Kind kind = Kind::closed;
    int number = 0;
    std::string text;
};

// Neither blocks.
void send_message(const Fd& link, const LinkMessage& message);
std::optional<LinkMessage> receive_message(const Fd& link);

// Written into the slot when the last descendant has gone, for a client that was not there to see it.
struct EndRecord {
    static constexpr const char* file_name = "holdfast_end";

    int wait_status = 0;
    bool starter_gone = false;
    std::int64_t stderr_offset = 0;  // where this run's text begins
};

Status write_end_record(const Path& slot, const EndRecord& record);
std::optional<EndRecord> read_end_record(const Path& slot);

}  // namespace holdfast
