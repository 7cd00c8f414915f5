// holdfast web: opens the web manager, signed in.
#include <fcntl.h>
#include <spawn.h>
#include <unistd.h>

#include <array>

#include "api/os/lookup.h"
#include "client/programs/cli/commands.h"
#include "client/programs/shared/api_client.h"
#include "client/programs/shared/terminal.h"

namespace holdfast::cli {
namespace {

bool has_browser() {
    return !variable("BROWSER").empty() || !variable("DISPLAY").empty() || !variable("WAYLAND_DISPLAY").empty();
}

// Every user can read the browser's arguments, so the link is in a file that only this user can.
Result<Path> write_redirect(const std::string& url) {
    const Result<Path> directory = own_directory({});
    if (const Status made = directory.and_then(make_private_directory); !made) return fail(made);
    if (url.find_first_of("\"<>&") != std::string::npos) return fail("{} is not an address", url);
    const Path file = *directory / "sign-in.html";
    const std::string page = fmt::format(
        "<!DOCTYPE html>\n<title>Holdfast</title>\n<meta http-equiv=\"refresh\" content=\"0;url={0}\">\n"
        "<a href=\"{0}\">Open the web manager</a>\n",
        url);
    const Status written = write_file(file, page, Sync::no, 0600);
    return written ? Result<Path>(file) : fail(written);
}

// In a session of its own, so that closing the terminal leaves it open.
bool start_browser(const Path& file) {
    std::string page = file;
    std::string program = variable("BROWSER");
    if (program.empty()) program = "xdg-open";
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    for (const int stream : {0, 1, 2}) posix_spawn_file_actions_addopen(&files, stream, "/dev/null", O_RDWR, 0);
    posix_spawnattr_t manner;
    posix_spawnattr_init(&manner);
    posix_spawnattr_setflags(&manner, POSIX_SPAWN_SETSID);
    const std::array<char*, 3> words{program.data(), page.data(), nullptr};
    const int error = ::posix_spawnp(nullptr, program.c_str(), &files, &manner, words.data(), environ);
    posix_spawnattr_destroy(&manner);
    posix_spawn_file_actions_destroy(&files);
    return error == 0;
}

}  // namespace

Status open_web(const Invocation& invocation) {
    const auto client = Client::find(invocation);
    const auto made = client ? client->call("POST", "login_tokens") : fail(client);
    if (!made) return fail(made);
    // Another machine's client does not know by which name it was reached.
    const std::string url =
        invocation.host.empty() ? (*made)["url"].text() : client->origin() + "/#token=" + (*made)["token"].text();
    if (invocation.json) {
        print_json(Json::object({{"url", url}}));
    } else if (!invocation.print_only && has_browser() && write_redirect(url).map(start_browser).value_or(false)) {
        print_line(fmt::format("Opening {} in the browser. If that shows no page, `holdfast web --print` gives a link.",
                               url.substr(0, url.find('#'))));
    } else {
        print_line(url);
        print_line("This link signs you in once, within a minute.", stderr);
    }
    return {};
}

}  // namespace holdfast::cli
