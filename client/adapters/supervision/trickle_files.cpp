// Trickle messages and requests for early uploads, as files in a slot.
#include "client/adapters/supervision/app_channel.h"

#include "api/os/directory.h"

namespace holdfast {
namespace {

constexpr std::size_t largest_trickle = std::size_t{1} << 20;
constexpr const char* taken_trickle = "holdfast_trickle";
constexpr std::string_view upload_request = "boinc_ufr_";
constexpr std::size_t most_names_read = 10000;  // on the loop's thread

Status take_renamed_trickle(const Fd& slot, const std::function<void(const std::string&)>& take) {
    const Result<Fd> file = open_regular(slot, taken_trickle, Open::read);
    if (!file && file.error().kind == ErrorKind::not_found) return {};
    const Result<std::string> text = file ? read_all(*file, largest_trickle) : fail(file);
    if (text && !text->empty()) take(*text);
    const Status removed = free_name(slot, taken_trickle);
    return text ? removed : fail(text);
}

}  // namespace

// It is renamed first, because the application's next trickle overwrites it.
Status take_trickle(const Path& slot, const std::function<void(const std::string&)>& take) {
    const Result<Fd> directory = open_directory(slot);
    if (!directory) return {};
    if (Status left_over = take_renamed_trickle(*directory, take); !left_over) return left_over;
    if (!rename_entry(*directory, "trickle_up.xml", *directory, taken_trickle)) return {};
    return take_renamed_trickle(*directory, take);
}

std::vector<std::string> take_upload_requests(const Path& slot, const std::vector<std::string>& outputs) {
    std::vector<std::string> names;
    const Result<Fd> directory = open_directory(slot);
    if (!directory) return names;
    const auto take = [&](const std::string& name) {
        if (name.starts_with(upload_request) && name.find('/') == std::string::npos && unlink_entry(*directory, name)) {
            names.push_back(name.substr(upload_request.size()));
        }
    };
    for (const std::string& output : outputs) take(std::string(upload_request) + output);
    for (const std::string& name : names_in(*directory, most_names_read).value_or(std::vector<std::string>()))
        take(name);
    return names;
}

Status put_in_slot(const Path& slot, const std::string& name, std::string_view text) {
    constexpr const char* aside = "holdfast_letter";
    if (name.find('/') != std::string::npos) return fail("its name leads out of the slot");
    const Result<Fd> directory = open_directory(slot);
    if (!directory) return fail(directory);
    if (Status cleared = free_name(*directory, aside); !cleared) return cleared;
    const Result<Fd> file = open_regular(*directory, aside, Open::write | Open::create | Open::exclusive);
    if (!file) return fail(file);
    if (Status written = write_all(*file, text); !written) return written;
    return rename_entry(*directory, aside, *directory, name);
}

}  // namespace holdfast
