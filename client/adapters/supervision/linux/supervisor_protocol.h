// What passes between the supervisor and the program that started it: a plan, commands, reports and a record.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "api/base/time.h"
#include "client/adapters/supervision/sandbox.h"
#include "client/core/model/card.h"
#include "client/io/child/spawn.h"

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
    Seconds patience{1};     // for the claims
    Seconds grace{10};       // between asking the task to stop and killing it, when its starter has died
    Seconds lingering{300};  // in place of that, once it has written its finish file
    bool plain = false;      // it may be no BOINC application, and is then asked to stop by a signal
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

// The plan travels in a file, not as arguments, which every user can read: the environment may hold secrets.
std::string encode_plan(const SupervisorPlan& plan);
Result<SupervisorPlan> decode_plan(std::string_view bytes);

// What the supervisor tells of a program that has started.
struct StartReport {
    int own_pid = 0;  // as the program itself knows it
    int broker = 0;   // the pid of its sandbox's first process, if it has one
    std::string gap;  // a sentence, if that sandbox holds less than it should
};

std::string to_text(const StartReport& report);
StartReport to_start_report(std::string_view text);

struct LinkMessage {
    enum class Kind : char {
        // To the supervisor.
        release = 'r',
        kill = 'k',    // the whole tree; before the start, give up
        signal = 'g',  // pass on signal `number`, unless the terminal has sent it to the whole group
        share = 'h',   // change the one claim to `number`, as soon as that much is free
        stop = 'q',    // ask a plain program to end
        // From it.
        started = 'S',     // `number` is the pid, and `text` a StartReport
        stuck = 'T',       // a process has outlived SIGKILL for some seconds
        busy = 'B',        // `number` is the index of the claim
        unlockable = 'U',  // likewise, and `text` says why
        failed = 'F',      // `number` is errno, and `text` says why
        ended = 'E',       // `number` is the wait status
        cpu = 'P',         // `text` is the seconds that the whole tree took, once it has gone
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
