// The subcommands, apart from the reading of their flags.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "api/base/files.h"

namespace holdfast::cli {

inline constexpr std::string_view system_directory = "/var/lib/holdfast";

// What the user typed. Each subcommand fills in what it takes.
struct Invocation {
    Path directory;    // empty: none was given
    std::string host;  // likewise
    Path system_directory = cli::system_directory;
    Path password_file;
    std::optional<std::string> name;  // of a card, project, task or job
    bool json = false;
    std::optional<int> limit;
    std::optional<std::string> project;
    std::optional<std::string> device;
    std::optional<std::string> duration;
    std::string url;
    std::string account_key;
    std::optional<std::string> login;
    std::optional<std::string> app;
    std::optional<std::string> value;  // of a setting
    bool agreed = false;               // --yes
    bool follow = false;
    bool ended = false;
    bool failed = false;
    bool dry_run = false;
    bool print_only = false;
    bool wait = false;
    bool split = false;
    std::optional<std::string> backend;
    std::vector<std::string> inputs;
    std::vector<std::string> outputs;
    int parts = 0;                   // 0: by the number of cards
    std::vector<std::string> words;  // the application and its arguments
};

Status show_status(const Invocation& invocation);
Status show_devices(const Invocation& invocation);
Status show_tasks(const Invocation& invocation);
Status show_history(const Invocation& invocation);
Status show_why(const Invocation& invocation);
Status show_logs(const Invocation& invocation);

Status doctor(const Invocation& invocation);
Status open_web(const Invocation& invocation);
Status get_config(const Invocation& invocation);
Status set_config(const Invocation& invocation);  // with no value, takes the setting out

Status attach(const Invocation& invocation);
Status detach(const Invocation& invocation);
Status update(const Invocation& invocation);
Status pause(const Invocation& invocation);
Status drain(const Invocation& invocation);
Status exclude(const Invocation& invocation);
Status resume(const Invocation& invocation);
Status abort(const Invocation& invocation);
Status quit(const Invocation& invocation);

Status submit(const Invocation& invocation);
Status wait(const Invocation& invocation);
Status show_jobs(const Invocation& invocation);

}  // namespace holdfast::cli
