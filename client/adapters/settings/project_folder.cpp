#include "client/adapters/settings/project_folder.h"

#include "api/os/file_info.h"
#include "api/os/lookup.h"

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

}  // namespace holdfast
