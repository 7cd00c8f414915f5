// The settings files of a data directory, read at once and again whenever one is saved.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "api/os/folder_watch.h"
#include "client/formats/settings/check.h"
#include "client/io/loop/loop.h"

namespace holdfast {

class SettingsFiles {
public:
    // The problems are those of the files that changed, so that each is told once.
    using Changed = std::function<void(const Settings&, const std::vector<SettingsProblem>&)>;

    // `base` holds what the flags say; the files win. `changed` is called only from the loop.
    SettingsFiles(Loop& loop, Path directory, Settings base, Changed changed);
    SettingsFiles(const SettingsFiles&) = delete;
    SettingsFiles& operator=(const SettingsFiles&) = delete;

    const Settings& settings() const { return settings_; }
    const std::vector<SettingsProblem>& problems() const { return problems_; }  // of all the files as they are now

    // Reads them now, as a manager may ask. Returns what `changed` would have been given; nothing if no file changed.
    std::optional<std::vector<SettingsProblem>> reload();

    // Changes nothing. `name` is the file's path within the directory.
    SettingsPreview preview(const std::string& name, const std::string& bytes) const;

private:
    class Reading;

    bool a_file_is_missing() const;
    void load_copies();
    void save_copies(const std::map<std::string, std::string>& whole) const;
    Status watch_directories();
    void read_events();
    bool concerns_app_info(const FileEvent& event) const;

    Path directory_;
    Settings base_;
    Changed changed_;
    Settings settings_;
    std::vector<SettingsProblem> problems_;
    std::map<std::string, std::string> seen_;   // the bytes of each file, by its path within the directory
    std::map<std::string, std::string> good_;   // the last that were understood
    std::map<std::string, std::string> whole_;  // the last that were complete, too
    bool awaits_rewrite_ = false;
    Result<FolderWatch> watch_ = FolderWatch::create();
    Watch reader_;
    Watch debounce_;
};

}  // namespace holdfast
