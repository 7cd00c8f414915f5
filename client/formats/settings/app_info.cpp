#include "client/formats/settings/app_info.h"

#include <algorithm>
#include <map>
#include <set>

#include "client/formats/settings/table_reader.h"
#include "client/formats/settings/values.h"

namespace holdfast {
namespace {

using namespace settings;

constexpr double non_intensive_cpus = 0.01;
constexpr std::size_t longest_title = 256;  // each version has a copy

class AppInfoReader {
public:
    explicit AppInfoReader(const FileLookup& on_disk) : on_disk_(on_disk) {}

    SettingsReading read(std::string_view bytes, AppInfo& info) {
        const auto file = [this](xml::Element element) { read_file(element); };
        SettingsReading reading = reader_.read(
            bytes, {{},
                    {{"app_info", ""},
                     {"file_info", "app_info", file},
                     {"file", "app_info", file},
                     {"app", "app_info", [this](xml::Element element) { read_app(element); }},
                     {"app_version", "app_info", [this](xml::Element element) { read_version(element); }}}});
        if (!reading.understood) return reading;
        problems_ = std::move(reading.problems);
        for (ListedVersion& listed : listed_) add_version(listed);
        if (info_.versions.empty()) report(0, "No <app_version> is listed, so the project can run nothing.");
        std::ranges::stable_sort(problems_, [](auto& a, auto& b) { return a.line < b.line; });
        if (problems_.size() > most_problems) {
            problems_.resize(most_problems);
            problems_.push_back({"app_info.xml", 0, "There are more problems than these."});
        }
        info = std::move(info_);
        return {true, std::move(problems_)};
    }

private:
    // An <app_version> as written. It is checked at the end, since what it names may come after it.
    struct ListedVersion {
        VersionSpec spec;
        int line = 0;
        std::vector<int> file_lines;
        bool closed = false;
        bool skipped_something = false;
    };

    void read_file(xml::Element element) {
        FileSpec file;
        reader_.read_record(element, "file_info", {table_of(file)});
        if (file.name.empty()) return reader_.skip(element, fmt::format("<{}> has no <name>.", element.name()));
        if (!file.download_urls.empty()) {
            reader_.mistake(element, fmt::format("The address of {} is skipped: nothing in this file is downloaded.",
                                                 in_quotes(file.name)));
        }
        name_file(file.name).executable |= file.executable;
        if (declared_.insert(file.name).second) file_names_.push_back(file.name);
    }

    void read_app(xml::Element element) {
        AppEntry app;
        reader_.read_record(element, "app", {table_of(app)});
        if (app.name.empty()) return reader_.skip(element, "<app> has no <name>.");
        if (apps_.emplace(app.name, app).second) app_names_.push_back(app.name);
    }

    void read_version(xml::Element element) {
        ListedVersion listed{.spec = {.usage = {.resource = {}}}, .line = element.line(), .closed = element.closed()};
        const auto read_ref = [&](xml::Element inner) {
            FileRef ref;
            reader_.read_record(inner, "file_ref", {table_of(ref)});
            if (ref.file_name.empty()) return reader_.skip(inner, "<file_ref> has no <file_name>.");
            name_file(ref.file_name);
            listed.spec.files.push_back(std::move(ref));
            listed.file_lines.push_back(inner.line());
        };
        const int skipped_before = reader_.skipped();
        reader_.read_record(
            element, "app_version",
            {table_of(listed.spec), {{"coproc", "app_version"}, {"file_ref", "app_version", read_ref}}});
        listed.skipped_something = reader_.skipped() > skipped_before;
        if (!listed.spec.key.app.empty()) {
            listed_.push_back(std::move(listed));
        } else if (element.first_child() || element.closed()) {
            reader_.mistake(element, "<app_version> is skipped: it has no <app_name>.");
        }
    }

    FileSpec& name_file(const std::string& name) {
        const auto [place, is_new] = file_places_.emplace(name, info_.files.size());
        return is_new ? info_.files.emplace_back(FileSpec{.name = name}) : info_.files[place->second];
    }

    void add_version(ListedVersion& listed) {
        VersionSpec& spec = listed.spec;
        if (!keys_.insert(spec.key).second) {
            return report(listed.line,
                          "<app_version> is skipped: an earlier one has the same application, number, "
                          "platform and plan class.");
        }
        defect_.clear();
        if (listed.skipped_something) add_defect(listed.line, "a part of its <app_version> had to be skipped");
        if (!listed.closed && !reader_.root_closed()) add_defect(listed.line, "the file ends inside its <app_version>");
        check_usage(listed);
        check_app(listed);
        check_files(listed);
        if (spec.api_version.empty()) {
            report(listed.line,
                   "<app_version> has no <api_version>, so a task on a card is also given --device N, which newer "
                   "wrappers refuse. Add the version of the BOINC library in the program, such as 7.20.0.",
                   SettingsProblem::Kind::advice);
        }
        info_.versions.push_back({std::move(spec), defect_});
    }

    void check_usage(ListedVersion& listed) {
        Usage& usage = listed.spec.usage;
        if (usage.resource.empty() && usage.on_cards()) add_defect(listed.line, "its <coproc> has no <type>");
        if (!usage.resource.empty() && !usage.on_cards()) add_defect(listed.line, "its <coproc> has no <count>");
        usage.resource = resource_as_typed(usage.resource);
        if (!usage.on_cards() || usage.resource.empty() || usage.resource == resource::cpu)
            usage = {.cpus = usage.cpus};
    }

    void check_app(ListedVersion& listed) {
        VersionSpec& spec = listed.spec;
        const auto found = apps_.find(spec.key.app);
        if (found == apps_.end()) {
            return report(listed.line, fmt::format("No <app> is named {}.{}", in_quotes(spec.key.app),
                                                   guess(spec.key.app, app_names_)));
        }
        const AppEntry* const app = &found->second;
        spec.app_title = app->title.substr(0, longest_title);
        spec.fraction_done_exact = app->fraction_done_exact;
        spec.non_cpu_intensive = app->non_cpu_intensive;
        if (app->non_cpu_intensive) spec.usage.cpus = non_intensive_cpus;
    }

    void check_files(ListedVersion& listed) {
        const VersionSpec& spec = listed.spec;
        if (std::ranges::none_of(spec.files, [](const FileRef& ref) { return ref.main_program; }))
            add_defect(listed.line, "none of its <file_ref> elements has <main_program/>");
        if (!spec.file_prefix.empty() && !check_file_name(spec.file_prefix))
            add_defect(listed.line, "its <file_prefix> leads out of the slot");
        for (std::size_t index = 0; index < spec.files.size(); ++index) {
            const FileRef& ref = spec.files[index];
            const int line = listed.file_lines[index];
            const std::string name = in_quotes(ref.file_name);
            if (!check_file_name(ref.file_name) || !check_file_name(ref.slot_name())) {
                add_defect(line, fmt::format("{} or its <open_name> is not a name inside the project's folder", name));
                continue;
            }
            if (!declared_.contains(ref.file_name))
                report(line, fmt::format("No <file_info> is named {}.{}", name, guess(ref.file_name, file_names_)));
            const OnDisk found = on_disk_ ? on_disk_(ref.file_name) : OnDisk::executable;
            if (found == OnDisk::absent) {
                add_defect(line, fmt::format("{} is not in the project's folder", name));
            } else if (found == OnDisk::plain && ref.main_program) {
                add_defect(line, fmt::format("{} is not executable (chmod +x makes it so)", name));
            }
        }
    }

    std::string guess(const std::string& written, const std::vector<std::string>& names) {
        return ++guesses_ > most_problems ? "" : suggestion(written, names);
    }

    void add_defect(int line, const std::string& cause) {
        report(line, fmt::format("This version cannot run, and its tasks wait: {}.", cause));
        if (defect_.empty()) defect_ = fmt::format("at line {}, {}", line, cause);
    }

    void report(int line, std::string message, SettingsProblem::Kind kind = SettingsProblem::Kind::mistake) {
        problems_.push_back({"app_info.xml", line, std::move(message), kind});
    }

    const FileLookup& on_disk_;
    TableReader reader_{"app_info.xml"};
    std::set<std::string> declared_;
    std::vector<std::string> file_names_;
    std::map<std::string, std::size_t> file_places_;
    std::map<std::string, AppEntry> apps_;
    std::vector<std::string> app_names_;
    std::set<VersionKey> keys_;
    std::size_t guesses_ = 0;
    std::vector<ListedVersion> listed_;
    AppInfo info_;
    std::vector<SettingsProblem> problems_;
    std::string defect_;  // the first, of the version being checked
};

}  // namespace

SettingsReading read_app_info(std::string_view bytes, AppInfo& info, const FileLookup& on_disk) {
    return AppInfoReader(on_disk).read(bytes, info);
}

}  // namespace holdfast
