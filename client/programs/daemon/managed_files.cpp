#include "client/programs/daemon/managed_files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "api/channel/slot_files.h"
#include "api/os/posix/error.h"
#include "client/formats/settings/file_mode.h"

namespace holdfast {

Result<std::string> ManagedFiles::read(const std::string& name) {
    constexpr std::size_t largest_file = 1 << 20;
    // An application can put anything in its project's directory, such as a pipe or a link to a secret.
    const Result<Fd> file = name.starts_with("projects/") ? open_regular(directory_ / name, Open::read)
                                                          : open_file(directory_ / name, Open::read | Open::no_wait);
    if (!file) return file.error().kind == ErrorKind::not_found ? Result<std::string>() : fail(file);
    return read_all(*file, largest_file);
}

Status ManagedFiles::write(const std::string& name, std::string_view text) {
    const Path path = directory_ / name;
    struct stat facts{};
    const std::string old = read(name).value_or("");
    const unsigned mode =
        settings_mode(text, settings_mode(old, ::stat(path.c_str(), &facts) == 0 ? facts.st_mode & 0666 : 0644));
    // The stock Manager drops comments, and settings that it does not know.
    if (!old.empty() && old != text) {
        if (Status kept = write_file(to_utf8(path) + ".previous", old, Sync::yes, mode); !kept) return kept;
    }
    // Debian links these files into /etc, where the client may write them but not their directory.
    const bool linked = !name.starts_with("projects/") && ::lstat(path.c_str(), &facts) == 0 && S_ISLNK(facts.st_mode);
    if (linked) {
        const char* const blank =
            name == "cc_config.xml" ? "<cc_config>\n</cc_config>\n" : "<global_preferences>\n</global_preferences>\n";
        const Result<Fd> file = open_file(path, Open::write | Open::create | Open::truncate);
        return file ? write_all(*file, text.empty() ? blank : text).and_then([&] { return sync_path(path); })
                    : fail(file);
    }
    if (!text.empty()) return write_file(path, text, Sync::yes, mode);
    if (::unlink(path.c_str()) != 0 && errno != ENOENT) return fail_errno("cannot remove {}", name);
    return {};
}

}  // namespace holdfast
