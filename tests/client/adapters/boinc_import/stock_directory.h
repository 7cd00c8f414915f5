// Copies of a real stock data directory, and what each client would make of a directory.
#pragma once

#include <gmock/gmock.h>
#include <unistd.h>

#include <cstdlib>

#include "api/os/clock.h"
#include "client/adapters/boinc_import/import_export.h"
#include "client/adapters/boinc_import/state_files.h"
#include "client/adapters/store/store.h"
#include "tests/support/child.h"
#include "tests/support/must.h"
#include "tests/support/places.h"

namespace holdfast::test {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

inline constexpr const char* account_file = "account_127.0.0.1_8000_test.xml";
inline constexpr const char* project_folder = "projects/127.0.0.1_8000_test";

inline Now this_moment() {
    return {mono_now(), wall_now()};
}

inline void lay_out_stock_directory(const Path& directory) {
    std::filesystem::copy(data_file("stock_directory"), directory, std::filesystem::copy_options::recursive);
}

// Replaces the first `from` that follows `after`.
inline void edit_file(const Path& path, std::string_view after, std::string_view from, std::string_view to) {
    std::string text = slurp(path);
    spit(path, text.replace(text.find(from, text.find(after)), from.size(), to));
}

inline State as_stock_sees(const Path& directory) {
    return must(read_stock_state(must(find_stock_files(directory)).files, this_moment())).state;
}

inline State stored_in(const Path& directory) {
    return must(must(open_store(directory))->load(this_moment()));
}

// Gives what it says.
inline std::string take_over(const Path& directory, const FindCards& find_cards = {}) {
    std::string said;
    for (const ImportNote& note :
         must(import_boinc_state(directory, *must(open_store(directory)), this_moment(), find_cards)))
        said += note.text + '\n';
    return said;
}

inline bool is_whole_host(const State& state) {
    return state.projects.size() == 1 && state.tasks.size() == 7 && state.projects.begin()->second.host_id == 1 &&
           !state.projects.begin()->second.authenticator.empty() &&
           state.client.cross_project_id == "129844bbbc17677f9f9dc3bc06318660" &&
           state.client.network.lasting == RunMode::automatic;
}

inline bool is_mute(const State& state) {
    return state.tasks.empty() && state.client.network.lasting == RunMode::never;
}

// Every file's bytes, by its path.
inline std::map<Path, std::string> picture_of(const Path& directory) {
    std::map<Path, std::string> files;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(directory)) {
        const bool ours = entry.path().filename().native().starts_with(database_name);
        if (entry.is_regular_file() && !ours) files[entry.path().lexically_relative(directory)] = slurp(entry.path());
    }
    return files;
}

// While it lasts, new TempDirs are in memory. Flushing takes most of the time, and makes no difference to a kill.
class InMemory {
public:
    InMemory() {
        if (access("/dev/shm", W_OK) == 0) setenv("TMPDIR", "/dev/shm", 1);
    }
    InMemory(const InMemory&) = delete;
    InMemory& operator=(const InMemory&) = delete;
    ~InMemory() { setenv("TMPDIR", usual_.c_str(), 1); }

private:
    Path usual_ = std::filesystem::temp_directory_path();
};

inline Command dying_at(int step, Command command) {
    command.environment["LD_PRELOAD"] = test_program("sudden_death.so");
    command.environment["DIE_AT"] = std::to_string(step);
    return command;
}

}  // namespace holdfast::test
