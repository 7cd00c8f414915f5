// A command line's options and arguments, once they have been read.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "api/os/files.h"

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

}  // namespace holdfast::cli
