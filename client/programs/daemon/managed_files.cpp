#include "client/programs/daemon/managed_files.h"

#include "client/adapters/settings/file_io.h"

namespace holdfast {

Result<std::string> ManagedFiles::read(const std::string& name) {
    const Result<std::string> bytes = read_settings_file(directory_, name);
    if (bytes || bytes.error().kind == ErrorKind::not_found) return bytes.value_or("");
    return fail("{}: {}", name, bytes.error().message);
}

// The stock Manager drops comments, and settings that it does not know.
Status ManagedFiles::write(const std::string& name, std::string_view text) {
    return write_settings_file(directory_, name, text, /*keep_previous=*/true);
}

}  // namespace holdfast
