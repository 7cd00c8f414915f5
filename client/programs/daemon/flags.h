// holdfastd's command line, which is the stock client's: one or two dashes, and values as separate words.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "api/os/files.h"
#include "client/core/model/settings.h"

namespace holdfast {

struct Flags {
    Settings settings;
    Path directory = ".";
    int gui_rpc_port = 31416;
    std::optional<int> web_port;
    std::string web_address;  // empty: loopback
    bool gui_rpc_unix_domain = false;
    bool no_gui_rpc = false;
    bool daemon = false;
    bool redirectio = false;
    bool help = false;
    bool version = false;
    Path manual_directory;
    std::vector<std::pair<std::string, std::string>> attach;  // URL and account key
    std::vector<std::string> update;                          // URLs
    std::vector<std::string> detach;
    std::vector<std::string> reset;
    bool show_projects = false;
    std::vector<std::string> without_effect;

    bool is_one_shot() const { return show_projects || !detach.empty() || !reset.empty(); }  // do it, and exit
};

Result<Flags> read_flags(std::span<const std::string> words);
std::string usage_text();
Status write_manual(const Path& directory);

}  // namespace holdfast
