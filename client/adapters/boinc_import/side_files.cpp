#include "client/adapters/boinc_import/side_files.h"

#include <algorithm>

#include "api/channel/init_data.h"
#include "api/channel/slot_files.h"
#include "api/os/lookup.h"
#include "client/adapters/boinc_import/state_files.h"
#include "client/adapters/settings/file_io.h"
#include "client/adapters/slots/directories.h"
#include "client/adapters/supervision/task_exit.h"
#include "client/core/model/file_rules.h"
#include "client/formats/boinc_state/side_files.h"
#include "client/formats/protocol/account_manager.h"
#include "client/formats/protocol/global_prefs.h"
#include "client/formats/protocol/statistics.h"

namespace holdfast {
namespace {

namespace fs = std::filesystem;

constexpr const char* preferences_name = "global_prefs.xml";
constexpr const char* traffic_name = "daily_xfer_history.xml";

// Applications can write most of these files, and none is worth refusing the rest of the state for.
std::string contents(const Path& path) {
    return read_plain_file(path, std::size_t{8} << 20).value_or("");
}

auto web_preferences_in(const Path& directory) {
    return read_web_preferences(read_settings_file(directory / preferences_name, Links::follow).value_or(""));
}

Path project_folder(const Path& directory, const Project& project) {
    return project_path(directory, directory_name(project.url));
}

std::map<Path, Trickle> trickle_files(const Path& home) {
    std::map<Path, Trickle> found;
    for (const std::string& name : names_in(home)) {
        if (auto trickle = trickle_named(name)) found[home / name] = std::move(*trickle);
    }
    return found;
}

void read_project_files(const Path& directory, Project& project) {
    const std::string name = directory_name(project.url);
    auto history = read_statistics_file(contents(directory / fmt::format("statistics_{}.xml", name)));
    if (!history.empty()) project.credit_history = std::move(history);
    auto feeds = read_feeds_file(contents(directory / "notices" / fmt::format("feeds_{}.xml", name)));
    if (!feeds.empty()) project.feeds = std::move(feeds);
    for (auto& [path, trickle] : trickle_files(project_folder(directory, project))) {
        trickle.body = contents(path);
        if (!trickle.body.empty()) project.trickles.push_back(std::move(trickle));
    }
    std::ranges::stable_sort(project.trickles, [](const Trickle& a, const Trickle& b) { return a.time < b.time; });
}

// Files that cannot be read are left for the engine, which says so.
void read_host_files(const Path& directory, ClientRecord& client) {
    auto traffic = read_traffic_file(contents(directory / traffic_name));
    if (!traffic.empty()) client.traffic = std::move(traffic);
    if (!entry_exists(directory / "acct_mgr_url.xml")) client.manager = {};
    auto filed =
        read_manager_files({contents(directory / "acct_mgr_url.xml"), contents(directory / "acct_mgr_login.xml")});
    if (!filed || !has_login(*filed)) return;
    if (filed->url == client.manager.url) {
        filed->feeds = client.manager.feeds;
        filed->credit = client.manager.credit;
        filed->recent_credit = client.manager.recent_credit;
    }
    client.manager = std::move(*filed);
}

class SlotInspector {
public:
    SlotInspector(const Path& directory, const FindCards& find_cards)
        : directory_(directory), find_cards_(find_cards) {}

    // Returns false if the slot no longer holds the task's work.
    bool examine(Task& task, const Usage& usage, bool from_stock) {
        const Path slot = slot_path(directory_, task.slot.value_or(0));
        const InitData init_data = read_init_data(contents(slot / slot_file::init_data)).value_or(InitData());
        const auto noted = read_slot_state(contents(slot / "boinc_task_state.xml"));
        std::string owner = init_data.result_name;
        if (owner.empty() && noted) owner = noted->task;
        std::error_code error;
        const bool holds_it =
            owner.empty() ? from_stock && !fs::is_empty(slot, error) && !error : owner == task.spec.name;
        if (!holds_it || !taken_.insert(task.slot.value_or(0)).second) return false;
        if (!from_stock) return true;

        if (noted && noted->task == task.spec.name && noted->saved.elapsed > task.saved.elapsed)
            task.saved = noted->saved;
        // It finished after the stock client had gone. The engine judges it as it does a task that outlived us.
        task.running = read_finish_status(slot).has_value();
        if (task.running) (void)remove_file(slot / EndRecord::file_name);
        if (usage.on_cards() && usage.cards <= 1 && task.saved.elapsed > Seconds())
            recover_device(task, init_data.device);
        return true;
    }

private:
    void recover_device(Task& task, const AssignedDevice& given) {
        if (given.gpu_type.empty() || !find_cards_) return;
        // Only we write these, and the number beside them counts the cards that the task could see.
        const bool ours = !given.gpu_uuid.empty() || !given.gpu_pci_address.empty();
        if (ours && !task.home.empty()) return;
        if (!cards_) cards_ = find_cards_();
        for (const Card& card : *cards_) {
            const bool same = ours ? card.uuid == given.gpu_uuid && card.pci_address == given.gpu_pci_address
                                   : card.stock_number == given.gpu_device_num;
            if (same && card.resource == given.gpu_type) task.home = {card.id};
        }
    }

    const Path& directory_;
    const FindCards& find_cards_;
    std::optional<std::vector<Card>> cards_;
    std::set<int> taken_;
};

std::string our_part(const File& file) {
    return fmt::format("{}/{}", parts_directory, file.spec.name);
}

std::string stock_part(const File& file) {
    return file.spec.name + (file.spec.download_gzipped ? ".gzt" : "");
}

// Only a plain file of fewer bytes than `below`, and never onto another. If this fails, the download starts again.
void move_part(const Path& home, const std::string& from, const std::string& to, double below) {
    const Result<FileInfo> info = link_info(home / from);
    if (!info || !info->is_regular()) return;
    const auto root = open_file(home, Open::read | Open::directory);
    if (!root || static_cast<double>(info->bytes) >= below || entry_exists(home / to)) return;
    const auto source = find_checked_entry(*root, from, Parents::existing);
    const auto target = find_checked_entry(*root, to, Parents::create);
    if (source && target) (void)rename_entry(source->directory, source->name, target->directory, target->name);
}

Status write_trickle_files(const Path& home, const Project& project) {
    std::set<std::string> names;
    for (Trickle trickle : project.trickles) {
        std::ranges::replace(trickle.task, '/', '_');
        while (!names.insert(trickle_file_name(trickle)).second) trickle.time += Seconds(1);
        Status written = make_directories(home);
        if (written) written = write_file(home / trickle_file_name(trickle), trickle.body, Sync::yes);
        if (!written) return written;
    }
    return {};
}

}  // namespace

std::vector<std::string> read_side_files(const Path& directory, Merged& merged, const FindCards& find_cards) {
    State& state = merged.state;
    if (merged.host_taken) read_host_files(directory, state.client);
    for (const ProjectId id : merged.taken) read_project_files(directory, state.projects.at(id));

    std::vector<std::string> restarted;
    SlotInspector survey(directory, find_cards);
    for (const bool from_stock : {true, false}) {
        for (auto& [id, task] : state.tasks) {
            if (!task.slot || merged.taken.contains(task.project) != from_stock) continue;
            if (task.started && survey.examine(task, state.versions.at(task.version).spec.usage, from_stock)) continue;
            if (task.started) restarted.push_back(task.spec.name);
            task.slot.reset();
            task.started = task.running = false;
            task.saved = {};
        }
    }
    return restarted;
}

void collect_side_files(const Path& directory, const State& state) {
    for (const auto& [id, project] : state.projects) {
        for (const auto& [path, trickle] : trickle_files(project_folder(directory, project))) (void)remove_file(path);
    }
    for (const auto& [id, file] : state.files) {
        if (!awaits_download(file)) continue;
        // One that has its full size stays, and is checked where it is.
        move_part(project_folder(directory, state.projects.at(file.project)), stock_part(file), our_part(file),
                  file.spec.bytes > 0 ? file.spec.bytes : 1e300);
    }
}

Status write_side_files(const Path& directory, const State& state) {
    for (const auto& [id, project] : state.projects) {
        if (Status written = write_trickle_files(project_folder(directory, project), project); !written) return written;
    }
    // The stock client could take a part for the whole if it did not know the size.
    for (const auto& [id, file] : state.files) {
        if (awaits_download(file))
            move_part(project_folder(directory, state.projects.at(file.project)), our_part(file), stock_part(file),
                      file.spec.bytes);
    }
    // We have seen that finish file, and decided to run the task again. The stock client would report the task.
    for (const auto& [id, task] : state.tasks) {
        if (task.slot && !task.running) (void)remove_file(slot_path(directory, *task.slot) / slot_file::finish);
    }
    if (state.client.traffic.empty()) return {};
    xml::Writer out;
    write_daily_traffic(out, state.client.traffic);
    return write_file(directory / traffic_name, out.take());
}

std::string venue_in_preferences(const Path& directory) {
    return web_preferences_in(directory).value_or(WebPreferences()).venue;
}

Status set_venue_in_preferences(const Path& directory, const std::string& venue) {
    auto preferences = web_preferences_in(directory);
    if (!preferences || preferences->venue == venue) return {};
    preferences->venue = venue;
    xml::Writer out;
    write_web_preferences(out, *preferences, WithVenue::yes);
    return write_settings_file(directory / preferences_name, Links::follow, out.take(), /*keep_previous=*/false);
}

}  // namespace holdfast
