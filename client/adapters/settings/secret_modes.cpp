#include "client/adapters/settings/secret_modes.h"

#include <sys/stat.h>

#include <algorithm>

#include "api/base/text.h"
#include "api/os/lookup.h"
#include "api/os/posix/error.h"

namespace holdfast {
namespace {

constexpr mode_t others = S_IRWXO;
constexpr mode_t all_but_owner = S_IRWXG | S_IRWXO;

// How their names begin.
constexpr std::string_view secrets[] = {"holdfast.db", "account_",      "acct_mgr_login.xml", "client_state_",
                                        "handover",    "local-project", "last_settings",      "damaged-"};

// The rights that nobody should have.
mode_t forbidden_for(const Path& file) {
    const std::string name = file.filename();
    // An administrator may give these to a group.
    if (name == "gui_rpc_auth.cfg" || name == "project_init.xml") return others;
    if (name == "cc_config.xml" || name == "client_state.xml") {
        const std::string text = read_file(file).value_or("");
        for (const std::string_view tag : {"<http_user_passwd>", "<socks5_user_passwd>"}) {
            const std::size_t at = text.find(tag);
            if (at != std::string::npos && !trim(text.substr(at + tag.size())).starts_with('<')) return others;
        }
        return 0;
    }
    const auto begins = [&](std::string_view start) { return name.starts_with(start); };
    return std::any_of(std::begin(secrets), std::end(secrets), begins) ? all_but_owner : 0;
}

}  // namespace

std::vector<std::string> restore_secret_modes(const Path& data_directory) {
    std::vector<std::string> told;
    for (const Path& file : entries_of(data_directory)) {
        struct stat facts{};
        // A link leads to a file of some package's, such as the stock client's password in /etc.
        if (lstat(file.c_str(), &facts) != 0 || !(S_ISREG(facts.st_mode) || S_ISDIR(facts.st_mode))) continue;
        const mode_t forbidden = forbidden_for(file);
        const mode_t before = facts.st_mode & ALLPERMS;
        const mode_t needed = S_ISDIR(facts.st_mode)       ? S_IRWXU
                              : forbidden == all_but_owner ? S_IRUSR | S_IWUSR
                                                           : S_IRUSR;
        const mode_t after = (before & ~forbidden) | needed;
        if (forbidden == 0 || after == before) continue;
        const std::string name = printable(to_utf8(file.filename()));
        if (chmod(file.c_str(), after) != 0) {
            told.push_back(fail_errno("{} holds secrets, but its mode cannot be changed", name).value().message);
        } else {
            told.push_back(
                fmt::format("{} holds secrets, so its mode was changed from {:o} to {:o}", name, before, after));
        }
    }
    return told;
}

}  // namespace holdfast
