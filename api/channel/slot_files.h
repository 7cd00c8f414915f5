// The files with a fixed meaning in a task's slot. The application can put anything in their place.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "api/base/files.h"
#include "api/base/time.h"

namespace holdfast {

namespace slot_file {
inline constexpr const char* init_data = "init_data.xml";
inline constexpr const char* shared_memory = "boinc_mmap_file";
inline constexpr const char* stderr_text = "stderr.txt";
inline constexpr const char* lock = "boinc_lockfile";
inline constexpr const char* finish = "boinc_finish_called";
inline constexpr const char* temporary_exit = "boinc_temporary_exit";
}  // namespace slot_file

// Opens a regular file only: it follows no link at the last step, refuses a hard link, and never blocks on a FIFO.
Result<Fd> open_regular(const Path& path, int flags);
Result<Fd> open_regular(const Fd& directory, const Path& name, int flags);

std::int64_t size_of(const Fd& file);

// As much of that part as there is.
std::string read_part(const Fd& file, std::int64_t offset, std::size_t most_bytes);

// How a slot refers to a project's file: "../../projects/DIRECTORY/NAME".
std::string path_from_slot(std::string_view project_directory, std::string_view name);
std::string link_file_text(std::string_view project_directory, std::string_view name);

// The status in the finish file, if there is such a file. Old libraries leave it empty, which gives 0.
std::optional<int> read_finish_status(const Path& slot);

struct RestartRequest {
    Seconds delay{};
    std::string reason;  // printable
};

std::optional<RestartRequest> read_temporary_exit(const Path& slot);

// Whether this line of stderr.txt is the one that boinc_finish(0) writes in that process.
bool is_finish_cue(std::string_view line, int pid);

}  // namespace holdfast
