// A task (BOINC's result), from its arrival until the project acknowledges its report.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/core/model/version.h"

namespace holdfast {

// A result and its workunit, as the server describes them.
struct TaskSpec {
    std::string name;
    std::string workunit;
    std::string command_line;
    WallTime deadline;
    double fpops_estimate = 0;
    double fpops_bound = 0;
    double memory_bound_bytes = 0;
    double disk_bound_bytes = 0;
    bool report_immediately = false;
    DeviceId only_device;  // <holdfast_device> in the workunit, from `submit --device`: it may run on no other card
    std::vector<FileRef> inputs;
    std::vector<FileRef> outputs;

    // From the local project only.
    bool own_job = false;                  // it goes before volunteer work
    bool plain_program = false;            // exit status 0 is success, with no finish file
    std::vector<std::string> environment;  // NAME=value, from the `submit` that made it. It may hold secrets
};

enum class Stage { downloading, computing, uploading, reporting };  // computing includes waiting to run

// The protocol's numbers for how a task ended.
enum class ReportState { download_failed = 1, compute_error = 3, done = 5, aborted = 6, upload_failed = 7 };

namespace exit_code {
inline constexpr int md5_failed = -119;
inline constexpr int signature_failed = -120;
inline constexpr int output_too_big = -131;
inline constexpr int output_absent = -161;
inline constexpr int not_started = -185;
inline constexpr int download_failed = -186;
inline constexpr int upload_failed = -187;
inline constexpr int http_permanent = -224;
inline constexpr int too_many_exits = -226;
inline constexpr int aborted_by_client = 194;
inline constexpr int disk_limit = 196;
inline constexpr int time_limit = 197;
inline constexpr int memory_limit = 198;
inline constexpr int unstarted_late = 200;
inline constexpr int gpu_missing = 201;
inline constexpr int aborted_by_project = 202;
inline constexpr int aborted_by_user = 203;
}  // namespace exit_code

struct FileFault {
    std::string file_name;
    int code = 0;
    std::string message;
};

struct Outcome {
    ReportState state = ReportState::done;
    int exit_status = 0;
    std::string message;  // ours
    std::string stderr_text;
    std::vector<FileFault> file_faults;
    double peak_memory_bytes = 0;
    double peak_disk_bytes = 0;
    WallTime time;
    double peak_virtual_bytes = 0;

    bool succeeded() const { return state == ReportState::done && exit_status == 0; }
};

struct Progress {
    Seconds cpu{};
    Seconds elapsed{};
    double fraction = 0;
};

// What keeps recovery bounded. "Since" means since the task last checkpointed.
struct Attempts {
    int failures_since = 0;  // on a card that then passed its probe
    int outages_since = 0;
    int early_exits_since = 0;  // temporary exits, kills and exits with no finish file
    int own_errors = 0;         // calls of boinc_finish with an error
    int restarts = 0;
    std::vector<WallTime> recent_restarts;  // after failures and stalls, since it last advanced
    Seconds longest_silence{};              // in progress and checkpoints, that it came out of by itself
    std::optional<double> busy_stall_at;    // the fraction at which it was restarted though busy
    DeviceId avoid;                         // try another card of the model if there is one
    Seconds longest_failed_run{};           // of those since that ended in an outage or a stall
    double suspicion = 0;  // that it causes the outages: at 3, one chance in 1,000 that they only coincided
    int repairs = 0;       // restarts because its files were damaged or lost
    Seconds last_failed_run{};
    bool was_cut_short = false;    // it has been run again for being killed after its finish file
    bool uploaded_before = false;  // the server may hold output of an earlier run, so no upload resumes
};

struct Task {
    TaskId id{};
    ProjectId project{};
    VersionId version{};
    TaskSpec spec;
    WallTime received;
    Stage stage = Stage::downloading;
    bool suspended = false;  // by the user

    std::optional<int> slot;
    bool started = false;        // the slot holds its work, and must not be emptied
    bool running = false;        // set before a process starts, cleared once its end has been judged
    std::vector<DeviceId> home;  // the cards on which it last ran
    Progress saved;              // at its last checkpoint; once it has ended, in all
    MonoTime not_before;         // also the time since which it has been waiting to run again
    std::string delay_cause;
    Attempts attempts;
    double memory_bytes = 0;  // when it last had to give its memory up; not stored
    double disk_bytes = 0;    // of its slot and outputs, when last measured; not stored

    std::optional<Outcome> outcome;

    std::optional<MonoTime> suspended_until;  // none: until it is resumed
    Seconds time_limit{};                     // the longest that it was ever given, on the best card
    Seconds time_allowed{};                   // likewise, on the cards and shares that it has really had
    bool awaits_move = false;  // it came with its project's new address, and is not downloaded before that
};

std::string_view name_of(Stage stage);

}  // namespace holdfast
