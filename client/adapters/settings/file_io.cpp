#include "client/adapters/settings/file_io.h"

#include "api/os/file_info.h"
#include "api/os/lookup.h"
#include "client/formats/settings/file_mode.h"
#include "client/formats/settings/file_names.h"

namespace holdfast {

std::vector<std::string> project_names(const Path& data_directory) {
    std::vector<std::string> names = names_in(data_directory / "projects");
    std::erase_if(names, [&](const std::string& name) {
        return !file_info(data_directory / "projects" / name).value_or(FileInfo()).is_directory();
    });
    return names;
}

FileLookup files_in(const Path& project_directory) {
    return [project_directory](const std::string& name) {
        const Result<FileInfo> info = file_info(project_directory / name);
        if (!info || !info->is_regular()) return OnDisk::absent;
        return check_access(project_directory / name, Permission::execute) ? OnDisk::executable : OnDisk::plain;
    };
}

Result<std::string> read_settings_file(const Path& path, Links links) {
    const Result<FileInfo> entry = links == Links::refuse ? link_info(path) : file_info(path);
    if (!entry && entry.error().kind == ErrorKind::not_a_directory)
        return fail(ErrorKind::not_found, "{}", entry.error().message);
    if (entry && links == Links::refuse && (!entry->is_regular() || entry->links > 1)) {
        return fail("it is {}, and the client follows no link in a project's folder. Put a copy there",
                    entry->is_symlink()   ? "a link"
                    : entry->is_regular() ? "a hard link"
                                          : "not an ordinary file");
    }
    if (entry && !entry->is_regular()) return fail("it is not an ordinary file");
    // A task may have swapped the file since.
    const Result<Fd> file =
        links == Links::refuse ? open_regular(path, Open::read) : open_file(path, Open::read | Open::no_wait);
    return file ? read_all(*file, largest_settings_file) : fail(file);
}

Status write_settings_file(const Path& path, Links links, std::string_view text, bool keep_previous,
                           unsigned new_mode) {
    const std::string old = read_settings_file(path, links).value_or("");
    const Result<FileInfo> info = links == Links::refuse ? link_info(path) : file_info(path);
    const unsigned mode =
        settings_mode(text, settings_mode(old, info && info->is_regular() ? info->mode & 0666 : new_mode));
    if (keep_previous && !old.empty() && old != text) {
        if (Status kept = write_file(to_utf8(path) + ".previous", old, Sync::yes, mode); !kept) return kept;
    }
    if (links == Links::refuse || !link_info(path).value_or(FileInfo()).is_symlink())
        return text.empty() ? remove_file(path) : write_file(path, text, Sync::yes, mode);

    // Debian links these files into /etc, where the client may write them but not their directory.
    const std::string content =
        text.empty() ? fmt::format("<{0}>\n</{0}>\n", root_element_of(to_utf8(path))) : std::string(text);
    std::error_code dangling;
    const Path target = std::filesystem::canonical(path, dangling);
    if (!dangling) {
        Status replaced = write_file(target, content, Sync::yes, mode);
        if (replaced || !is_one_of(replaced.error().kind, {ErrorKind::denied, ErrorKind::not_permitted,
                                                           ErrorKind::read_only, ErrorKind::busy}))
            return replaced;
    }
    const Result<Fd> file = open_file(path, Open::write | Open::create | Open::truncate, mode);
    return file ? write_all(*file, content).and_then([&] { return sync_file(*file); }) : fail(file);
}

}  // namespace holdfast
