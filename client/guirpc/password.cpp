// gui_rpc_auth.cfg, which guards both GUI RPC and the JSON API.
#include "api/base/secrets.h"
#include "client/guirpc/server.h"
#include "client/wire/crypto.h"

namespace holdfast {

Result<std::string> read_or_create_rpc_password(const Path& data_directory) {
    const Path path = data_directory / "gui_rpc_auth.cfg";
    const auto text = read_file(path, std::size_t{1} << 20);
    if (text) return password_in(*text);
    if (text.error().system_code != ENOENT) return fail(text);
    auto password = random_hex(16);
    if (!password) return password;
    const Status written = write_file(path, *password, Sync::yes, 0600);
    if (!written) return fail(written);
    return password;
}

}  // namespace holdfast
