#include "client/adapters/settings/rpc_password.h"

#include "api/base/secrets.h"
#include "client/formats/protocol/crypto.h"

namespace holdfast {

Result<std::string> read_or_create_rpc_password(const Path& data_directory) {
    const Path path = data_directory / "gui_rpc_auth.cfg";
    const auto text = read_file(path, std::size_t{1} << 20);
    if (!text && text.error().kind != ErrorKind::not_found) return fail(text);
    if (text) {
        // Debian's boinc-client links to an empty file, which would let any task control the client.
        std::error_code gone;
        std::string found = password_in(*text);
        if (!found.empty() || !is_symlink(path, gone)) return found;
    }
    auto password = random_hex(16);
    if (!password) return password;
    const Status written = write_file(path, *password, Sync::yes, 0600);
    if (!written) return fail(written);
    return password;
}

}  // namespace holdfast
