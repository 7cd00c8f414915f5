// Reads the work in a scheduler reply. A record that makes no sense is left out alone.
#include "client/formats/protocol/offered_work.h"

#include <algorithm>
#include <limits>
#include <map>
#include <unordered_map>
#include <unordered_set>

#include <array>

#include "api/base/text.h"
#include "client/formats/protocol/local_project.h"
#include "client/formats/protocol/reply_limits.h"

namespace holdfast {
namespace {

using ByName = std::unordered_map<std::string, xml::Element>;

constexpr double most_processors = 65536;

// Each task gets a copy of its workunit, so tasks that share one could multiply it.
constexpr std::size_t most_workunit_bytes = std::size_t{64} << 20;

// Reads the numbers of one record, and remembers the first that is damaged.
class Numbers {
public:
    double amount(xml::Element parent, std::string_view name, double fallback = 0) {
        const xml::Element element = parent.child(name);
        const std::optional<double> value = element.real();
        if (value && *value >= 0) return bounded_amount(*value);
        if (!element.text().empty() && fault_.empty()) {
            fault_ = fmt::format("its <{}> is \"{}\"", name, printable(element.text().substr(0, 40)));
        }
        return fallback;
    }

    int version(xml::Element parent) {
        return static_cast<int>(std::min<double>(amount(parent, "version_num"), std::numeric_limits<int>::max()));
    }

    template <class Record>
    Result<Record> checked(Record record) const {
        if (!fault_.empty()) return fail("{}", fault_);
        return record;
    }

private:
    std::string fault_;
};

ByName index(xml::Element root, std::string_view kind) {
    ByName records;
    for (const xml::Element record : root.children(kind)) records[record.text("name")] = record;
    return records;
}

Status check_name(const std::string& name) {
    if (name.size() > longest_name) return fail("its name is longer than {} bytes", longest_name);
    return name.empty() ? fail("it has no name") : Status();
}

// Servers still use the old names "CUDA" and "CAL".
Resource resource_named(std::string_view name) {
    if (name == "CUDA") return Resource(resource::nvidia);
    if (name == "CAL") return Resource(resource::amd);
    return Resource(name);
}

// Old servers name no platform, and mean the host's main one.
std::string platform_of(xml::Element record, const HostInfo& host) {
    std::string platform = record.text("platform");
    return platform.empty() && !host.platforms.empty() ? host.platforms.front() : platform;
}

// No other project may choose a task's environment, or put its work first.
void read_own_job(xml::Element workunit, TaskSpec& spec) {
    spec.own_job = true;
    spec.plain_program = workunit.flag("holdfast_plain_program");
    for (const xml::Element variable : workunit.children("holdfast_variable"))
        spec.environment.push_back(hex_decoded(variable.text()));
}

class TaskReader {
public:
    TaskReader(xml::Element root, const SchedulerRequest& request, const SchedulerReply& reply)
        : request_(request), workunits_(index(root, "workunit")) {
        for (const HeldTask& task : request.held) held_.insert(task.name);
        for (const ReportedTask& task : request.reported) held_.insert(task.name);
        for (const auto* versions : {&request.versions, &reply.versions}) {
            for (const VersionSpec& version : *versions) {
                int& newest = newest_[unnumbered(version.key)];
                newest = std::max(newest, version.key.number);
            }
        }
    }

    Result<OfferedTask> read(xml::Element result) {
        const auto found = workunits_.find(result.text("wu_name"));
        const bool described = found != workunits_.end();
        workunit_bytes_ += described ? found->second.outer().size() : 0;
        if (workunit_bytes_ > most_workunit_bytes) {
            return fail("the reply's tasks come to more than {} MiB", most_workunit_bytes >> 20);
        }
        auto task = read_task(result, described ? found->second : xml::Element(), request_.host);
        if (!task) return task;
        if (!described && !held_.contains(task->spec.name)) return fail("the reply lacks its workunit");
        if (described && is_local_project(request_.project.url)) read_own_job(found->second, task->spec);
        if (!result.child("version_num")) task->version.number = newest_[unnumbered(task->version)];
        return task;
    }

private:
    static VersionKey unnumbered(VersionKey key) {
        key.number = 0;
        return key;
    }

    const SchedulerRequest& request_;
    ByName workunits_;
    std::unordered_set<std::string_view> held_;
    std::map<VersionKey, int> newest_;
    std::size_t workunit_bytes_ = 0;
};

}  // namespace

Result<FileSpec> read_file_info(xml::Element info) {
    Numbers numbers;
    FileSpec file{.name = info.text("name"),
                  .bytes = numbers.amount(info, "nbytes"),
                  .max_bytes = numbers.amount(info, "max_nbytes"),
                  .md5 = to_lower(info.text("md5_cksum")),
                  .signature = std::string(trim(info.child("file_signature").inner())),
                  .upload_certificate = std::string(trim(info.child("xml_signature").inner())),
                  .executable = info.flag("executable"),
                  .sticky = info.flag("sticky"),
                  .gzip_when_done = info.flag("gzip_when_done"),
                  .sticky_lifetime = bounded_wait(info.real("sticky_lifetime").value_or(0))};
    file.sticky |= file.sticky_lifetime > Seconds();
    if (const Status named = check_name(file.name); !named) return fail(named);
    const bool output = info.flag("upload_when_present") || info.flag("generated_locally");
    std::vector<std::string> gzipped;
    for (const xml::Element child : info.children()) {
        const std::string_view tag = child.name();
        std::string url = tag.ends_with("url") ? child.text() : "";
        if (url.empty()) continue;
        if (tag == "upload_url" || (tag == "url" && (output || contains(url, "file_upload_handler")))) {
            file.upload_urls.push_back(std::move(url));
        } else if (tag == "download_url" || tag == "url") {
            file.download_urls.push_back(std::move(url));
        } else if (tag == "gzipped_url") {
            gzipped.push_back(std::move(url));
        }
    }
    file.download_gzipped = !gzipped.empty();
    if (file.download_gzipped) file.download_urls = std::move(gzipped);
    return numbers.checked(std::move(file));
}

Result<VersionSpec> read_version(xml::Element element, xml::Element app, const HostInfo& host) {
    Numbers numbers;
    VersionSpec version{.key = {element.text("app_name"), platform_of(element, host), numbers.version(element),
                                element.text("plan_class")},
                        .api_version = element.text("api_version"),
                        .command_line = element.text("cmdline"),
                        .file_prefix = element.text("file_prefix"),
                        .usage = {.cpus = numbers.amount(element, "avg_ncpus", 1)},
                        .flops = numbers.amount(element, "flops"),
                        .is_wrapper = element.flag("is_wrapper"),
                        .files = read_refs(element),
                        .dont_throttle = element.flag("dont_throttle"),
                        .needs_network = element.flag("needs_network")};
    if (version.key.app.empty()) return fail("it names no application");
    if (const Status named = check_name(version.key.app + version.key.plan_class); !named) return fail(named);
    // Many versions can share one application.
    if (app.outer().size() <= longest_name) {
        version.app_title = app.text("user_friendly_name");
        version.non_cpu_intensive = app.flag("non_cpu_intensive");
        version.fraction_done_exact = app.flag("fraction_done_exact");
    }
    const xml::Element coproc = element.child("coproc");
    if (const double cards = numbers.amount(coproc, "count"); cards > 0) {
        version.usage.resource = resource_named(coproc.text("type"));
        version.usage.cards = cards;
        version.usage.card_memory_bytes = numbers.amount(element, "gpu_ram");
        if (version.usage.resource.empty()) return fail("it does not say what kind of card it needs");
    }
    if (std::max(version.usage.cpus, version.usage.cards) > most_processors) {
        return fail("it asks for more than {} processors", most_processors);
    }
    return numbers.checked(std::move(version));
}

Result<OfferedTask> read_task(xml::Element result, xml::Element workunit, const HostInfo& host) {
    Numbers numbers;
    OfferedTask task;
    TaskSpec& spec = task.spec;
    spec.name = result.text("name");
    if (const Status named = check_name(spec.name); !named) return fail(named);
    const double deadline = numbers.amount(result, "report_deadline");
    if (deadline == 0) return fail("it has no valid deadline");
    spec.deadline = bounded_date(deadline);
    spec.workunit = result.text("wu_name");
    if (!workunit) return task;
    spec.command_line = workunit.text("command_line");
    spec.fpops_estimate = numbers.amount(workunit, "rsc_fpops_est");
    spec.fpops_bound = numbers.amount(workunit, "rsc_fpops_bound");
    spec.memory_bound_bytes = numbers.amount(workunit, "rsc_memory_bound");
    spec.disk_bound_bytes = numbers.amount(workunit, "rsc_disk_bound");
    spec.report_immediately = result.flag("report_immediately");
    spec.only_device = workunit.text("holdfast_device");
    spec.inputs = read_refs(workunit);
    spec.outputs = read_refs(result);
    task.version = {workunit.text("app_name"), platform_of(result, host), numbers.version(result),
                    result.text("plan_class")};
    return numbers.checked(std::move(task));
}

std::vector<FileRef> read_refs(xml::Element parent) {
    std::vector<FileRef> refs;
    for (const xml::Element ref : parent.children("file_ref")) {
        refs.push_back({.file_name = ref.text("file_name"),
                        .open_name = ref.text("open_name"),
                        .main_program = ref.flag("main_program"),
                        .copy = ref.flag("copy_file"),
                        .optional = ref.flag("optional")});
    }
    return refs;
}

std::vector<Resource> ruled_out(xml::Element parent, std::string_view suffix) {
    constexpr std::array<std::pair<std::string_view, std::string_view>, 4> flags{{{"no_cpu", resource::cpu},
                                                                                  {"no_cuda", resource::nvidia},
                                                                                  {"no_ati", resource::amd},
                                                                                  {"no_intel_gpu", resource::intel}}};
    std::vector<Resource> resources;
    for (const auto& [flag, name] : flags) {
        if (parent.flag(fmt::format("{}{}", flag, suffix))) resources.emplace_back(name);
    }
    const std::string general = fmt::format("no_rsc{}", suffix);
    for (const xml::Element element : parent.children(general)) resources.push_back(resource_named(element.text()));
    std::ranges::sort(resources);
    resources.erase(std::unique(resources.begin(), resources.end()), resources.end());
    return resources;
}

void read_offered_work(xml::Element root, const SchedulerRequest& request, SchedulerReply& reply) {
    const auto keep = [&](auto record, auto& list, std::string_view kind, xml::Element name) {
        if (record) return list.push_back(std::move(*record));
        add_problem(reply.problems, fmt::format("The {} \"{}\" was left out because {}.", kind,
                                                printable(clipped_text(name, 200)), record.error().message));
    };
    for (const xml::Element info : root.children("file_info")) {
        keep(read_file_info(info), reply.files, "file", info.child("name"));
    }
    const ByName apps = index(root, "app");
    for (const xml::Element version : root.children("app_version")) {
        const auto app = apps.find(version.text("app_name"));
        keep(read_version(version, app == apps.end() ? xml::Element() : app->second, request.host), reply.versions,
             "version of", version.child("app_name"));
    }
    if (!root.child("result")) return;
    TaskReader tasks(root, request, reply);
    for (const xml::Element result : root.children("result")) {
        keep(tasks.read(result), reply.tasks, "task", result.child("name"));
    }
}

}  // namespace holdfast
