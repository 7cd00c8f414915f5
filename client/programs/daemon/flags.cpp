#include "client/programs/daemon/flags.h"

#include <algorithm>
#include <functional>

#include "api/base/text.h"
#include "client/formats/settings/reader.h"
#include "client/programs/manual/outline.h"

namespace holdfast {
namespace {

using Values = std::span<const std::string>;

struct Flag {
    std::string_view name;
    std::vector<std::string_view> values;
    std::string_view meaning;  // empty: accepted, and without effect
    std::function<Status(Flags&, Values)> apply;
};

Flag toggle(std::string_view name, std::string_view meaning, bool Flags::* field) {
    return {name, {}, meaning, [field](Flags& flags, Values) -> Status {
                flags.*field = true;
                return {};
            }};
}

Flag on_project(std::string_view name, std::string_view meaning, std::vector<std::string> Flags::* urls) {
    return {name, {"URL"}, meaning, [urls](Flags& flags, Values values) -> Status {
                (flags.*urls).push_back(values[0]);
                return {};
            }};
}

template <auto field>
Status set_port(Flags& flags, Values values) {
    const auto port = parse_integer(values[0]);
    if (!port || *port < 0 || *port > 65535) return fail("\"{}\" is not a port from 0 to 65535", printable(values[0]));
    flags.*field = static_cast<int>(*port);
    return {};
}

template <auto field>
Status set_text(Flags& flags, Values values) {
    flags.*field = values[0];
    return {};
}

std::vector<Flag> all_flags() {
    std::vector<Flag> flags{
        {"dir", {"PATH"}, "the data directory; by default the working one", set_text<&Flags::directory>},
        {"attach_project",
         {"URL", "KEY"},
         "attach to a project, and keep running",
         [](Flags& to, Values values) -> Status {
             to.attach.emplace_back(values[0], values[1]);
             return {};
         }},
        on_project("update_prefs", "contact a project, and keep running", &Flags::update),
        on_project("detach_project", "leave a project, and exit", &Flags::detach),
        on_project("reset_project", "drop a project's work and files, and exit", &Flags::reset),
        toggle("show_projects", "list the projects, and exit", &Flags::show_projects),
        {"personal",
         {},
         "do one user's own work: use every card, and open no TCP port",
         [](Flags& to, Values) -> Status {
             to.settings.personal = to.gui_rpc_unix_domain = true;
             return {};
         }},
        {"gui_rpc_port",
         {"N"},
         "the port for managers; 31416 by default, and 0 for any that is free",
         set_port<&Flags::gui_rpc_port>},
        {"web_port",
         {"N"},
         "the port for the web manager and the JSON API; 31417 by default",
         set_port<&Flags::web_port>},
        {"web_address",
         {"ADDRESS"},
         "where that port is; 127.0.0.1 by default, and 0.0.0.0 for other machines too",
         set_text<&Flags::web_address>},
        toggle("gui_rpc_unix_domain", "serve managers on boinc_socket, not on TCP", &Flags::gui_rpc_unix_domain),
        toggle("no_gui_rpc", "serve no managers", &Flags::no_gui_rpc),
        toggle("daemon", "go into the background, and log as --redirectio does", &Flags::daemon),
        toggle("redirectio", "log to stdoutdae.txt and stderrdae.txt", &Flags::redirectio),
        toggle("help", "print this", &Flags::help),
        toggle("version", "print the version", &Flags::version),
        {"write_manual",
         {"DIR"},
         "write the manual page and bash completion there, and exit",
         set_text<&Flags::manual_directory>},
    };
    for (const SettingFlag& setting : setting_flags()) {
        flags.push_back({setting.name, std::vector<std::string_view>(setting.takes_value ? 1 : 0, "VALUE"),
                         setting.meaning, [name = setting.name](Flags& to, Values values) {
                             return apply_flag(to.settings, name, values.empty() ? "1" : values[0]);
                         }});
    }
    for (const char* name :
         {"launched_by_manager", "insecure", "check_all_logins", "run_cpu_benchmarks", "detach", "detach_console",
          "detach_phase_two", "run_by_updater", "saver", "detect_gpus", "exit_before_upload"}) {
        flags.push_back({name});
    }
    for (const char* name :
         {"exit_after_app_start", "sched_retry_delay_min", "sched_retry_delay_max", "retry_cap", "master_fetch_period",
          "master_fetch_retry_cap", "master_fetch_interval", "pers_retry_delay_min", "pers_retry_delay_max",
          "file_xfer_giveup_period", "pers_giveup"}) {
        flags.push_back({name, {"N"}});
    }
    return flags;
}

}  // namespace

Result<Flags> read_flags(std::span<const std::string> words) {
    const std::vector<Flag> known = all_flags();
    Flags flags;
    while (!words.empty()) {
        const std::string_view word = words.front();
        const std::string_view name = word.starts_with("--")  ? word.substr(2)
                                      : word.starts_with('-') ? word.substr(1)
                                                              : "";
        const auto flag = std::ranges::find_if(known, [&](const Flag& entry) { return entry.name == name; });
        if (flag == known.end()) return fail("there is no flag \"{}\"; --help lists them", printable(word));
        if (words.size() <= flag->values.size()) return fail("{} lacks its {}", word, flag->values[words.size() - 1]);
        if (flag->meaning.empty()) flags.without_effect.emplace_back(word);
        const Status applied = flag->apply ? flag->apply(flags, words.subspan(1, flag->values.size())) : Status();
        if (!applied && applied.error().message.starts_with("--")) return fail(applied);  // it names the flag
        if (!applied) return fail("{}: {}", word, applied.error().message);
        words = words.subspan(1 + flag->values.size());
    }
    return flags;
}

std::string usage_text() {
    std::string text =
        "Usage: holdfastd [FLAG...]\nThe Holdfast client. It takes the stock BOINC client's flags and data "
        "directory.\n\n";
    for (const Flag& flag : all_flags()) {
        if (flag.meaning.empty()) continue;
        std::string form = fmt::format("--{}", flag.name);
        for (const std::string_view value : flag.values) form.append(" ").append(value);
        text += fmt::format("  {:<36}{}\n", form, flag.meaning);
    }
    return text;
}

Status write_manual(const Path& directory) {
    manual::Outline outline{
        .name = "holdfastd",
        .summary = "The Holdfast client, which runs volunteer computing on this machine's cards",
        .usage = "[FLAG...]",
        .sections = {
            {"DESCRIPTION",
             "It takes the stock BOINC client's flags, with one dash or two, and its data directory. It serves "
             "BOINC's managers, the web manager and the JSON API, and stops cleanly on SIGTERM."},
            {"FILES",
             "In the data directory, holdfast.db holds the state and gui_rpc_auth.cfg the managers' password.\n"
             "The settings are in cc_config.xml, holdfast.xml, global_prefs_override.xml and each project's "
             "app_config.xml. They take effect when they are saved, and `holdfast check` examines them."},
            {"EXAMPLES", "  holdfastd --dir data --attach_project https://example.org/project/ KEY"}}};
    for (const Flag& flag : all_flags()) {
        if (flag.meaning.empty()) continue;
        const std::vector<std::string> values(flag.values.begin(), flag.values.end());
        outline.parameters.push_back({{fmt::format("--{}", flag.name)}, join(values, " "), std::string(flag.meaning)});
    }
    return manual::write_all(outline, "holdfast", directory);
}

}  // namespace holdfast
