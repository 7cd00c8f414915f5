#include "api/channel/slot_files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "api/base/text.h"

namespace holdfast {
namespace {

Result<Fd> open_regular_at(int directory, const Path& path, int flags) {
    Fd file(openat(directory, path.c_str(), flags | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC, 0644));
    struct stat facts{};
    if (!file && errno != ELOOP && errno != ENXIO) return fail_errno("cannot open {}", path.native());
    if (!file || fstat(file.get(), &facts) != 0 || !S_ISREG(facts.st_mode)) {
        return fail("{} is not an ordinary file", path.native());
    }
    if (facts.st_nlink > 1) return fail("{} is a hard link", path.native());
    fcntl(file.get(), F_SETFL, flags & O_APPEND);
    return file;
}

std::optional<std::string> read_short_file(const Path& path) {
    const Result<Fd> file = open_regular(path, O_RDONLY);
    if (!file) return std::nullopt;
    return read_part(*file, 0, 1024);
}

}  // namespace

Result<Fd> open_regular(const Path& path, int flags) {
    return open_regular_at(AT_FDCWD, path, flags);
}

Result<Fd> open_regular(const Fd& directory, const Path& name, int flags) {
    return open_regular_at(directory.get(), name, flags);
}

std::int64_t size_of(const Fd& file) {
    struct stat facts{};
    return fstat(file.get(), &facts) == 0 ? facts.st_size : 0;
}

std::string read_part(const Fd& file, std::int64_t offset, std::size_t most_bytes) {
    std::string bytes(most_bytes, '\0');
    bytes.resize(std::max<ssize_t>(0, pread(file.get(), bytes.data(), bytes.size(), offset)));
    return bytes;
}

std::string path_from_slot(std::string_view project_directory, std::string_view name) {
    return fmt::format("../../projects/{}/{}", project_directory, name);
}

std::string link_file_text(std::string_view project_directory, std::string_view name) {
    // The library decodes references in it.
    std::string text = "<soft_link>";
    for (const char character : path_from_slot(project_directory, name)) {
        if (character == '<' || character == '&') {
            text += character == '<' ? "&lt;" : "&amp;";
        } else {
            text += character;
        }
    }
    return text + "</soft_link>\n";
}

std::optional<int> read_finish_status(const Path& slot) {
    const std::optional<std::string> text = read_short_file(slot / slot_file::finish);
    if (!text) return std::nullopt;
    const std::int64_t status = parse_integer(split(*text, '\n').front()).value_or(0);
    return std::in_range<int>(status) ? static_cast<int>(status) : -1;
}

std::optional<RestartRequest> read_temporary_exit(const Path& slot) {
    const std::optional<std::string> text = read_short_file(slot / slot_file::temporary_exit);
    if (!text) return std::nullopt;
    const std::vector<std::string_view> lines = split(*text, '\n');
    const double delay = parse_real(lines.front()).value_or(-1);
    return RestartRequest{.delay = Seconds(delay >= 0 && delay <= 86400 ? delay : 300),
                          .reason = lines.size() > 1 ? printable(trim(lines[1])) : ""};
}

bool is_finish_cue(std::string_view line, int pid) {
    constexpr std::string_view call = " called boinc_finish(0)";
    return line.ends_with(call) && line.ends_with(fmt::format("({}):{}", pid, call));
}

}  // namespace holdfast
