// A user with a home of their own, whose processes can be told from all others.
#pragma once

#include <csignal>
#include <map>
#include <string>
#include <vector>

#include "api/base/text.h"
#include "tests/support/child.h"
#include "tests/support/places.h"

namespace holdfast::test {

class User {
public:
    User() { std::filesystem::create_directory(home / "tmp"); }
    User(const User&) = delete;
    User& operator=(const User&) = delete;
    ~User() {
        for (const auto& process : processes()) ::kill(process.second, SIGKILL);  // only if a test failed
    }

    Command command(std::string_view name, std::vector<std::string> words) const {
        words.insert(words.begin(), program(name));
        return {words,
                {{"HOME", home.path()},
                 {"XDG_STATE_HOME", home / "state"},
                 {"XDG_CACHE_HOME", home / "cache"},
                 {"TMPDIR", home / "tmp"},
                 {"HOLDFAST_LOCK_DIR", home / "locks"},
                 {"DBUS_SYSTEM_BUS_ADDRESS", "unix:path=" + (home / "no-bus").native()},
                 {"CUDA_VISIBLE_DEVICES", ""},
                 {"OCL_ICD_VENDORS", "/etc/OpenCL/vendors/pocl.icd"},
                 {"POCL_DEVICES", "pthread pthread"},
                 {"TERM", "xterm"},
                 {"HOLDFAST_TEST_USER", home.path()}},
                home.path()};
    }

    // The living descendants of this user's commands, by the name of their program.
    std::multimap<std::string, int> processes() const {
        const std::string mark = "HOLDFAST_TEST_USER=" + home.path().native() + '\0';
        std::multimap<std::string, int> found;
        std::error_code error;
        for (std::filesystem::directory_iterator entry("/proc", error), end; entry != end; entry.increment(error)) {
            const auto pid = parse_integer(entry->path().filename().native());
            if (!pid || !contains(read_file(entry->path() / "environ").value_or(""), mark)) continue;
            found.emplace(std::filesystem::read_symlink(entry->path() / "exe", error).filename(),
                          static_cast<int>(*pid));
        }
        return found;
    }

    TempDir home;
};

}  // namespace holdfast::test
