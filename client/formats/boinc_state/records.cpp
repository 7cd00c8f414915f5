#include "client/formats/boinc_state/records.h"

#include <algorithm>
#include <numbers>

#include "api/base/text.h"
#include "client/formats/protocol/statistics.h"

namespace holdfast::stock {
namespace {

void keep_if(Remainder& remainder, const std::string& key, xml::Element record, Names names, bool listed) {
    std::string markup;
    for (const xml::Element child : record.children()) {
        if (child.closed() && (std::find(names.begin(), names.end(), child.name()) != names.end()) == listed)
            markup.append(child.outer()).push_back('\n');
    }
    if (!markup.empty()) remainder[key] = std::move(markup);
}

}  // namespace

double operations_per_recent_credit() {
    constexpr double half_life_days = 10;
    return half_life_days / std::numbers::ln2 / credit_per_operation;
}

int state_number(const Task& task) {
    if (!task.outcome) return task.stage == Stage::computing ? task_downloaded : task_downloading;
    return task.stage == Stage::uploading ? task_uploading : static_cast<int>(task.outcome->state);
}

int mode_number(RunMode mode) {
    return mode == RunMode::always ? 1 : mode == RunMode::never ? 3 : 2;
}

RunMode mode_numbered(xml::Element number) {
    const auto value = number.integer();
    return value == 1 ? RunMode::always : value == 3 ? RunMode::never : RunMode::automatic;
}

double amount(xml::Element parent, std::string_view name) {
    return std::clamp(parent.real(name).value_or(0), 0.0, 1e30);
}

int count(xml::Element parent, std::string_view name) {
    return static_cast<int>(std::min(amount(parent, name), 1e9));
}

WallTime date(xml::Element parent, std::string_view name) {
    return from_unix_seconds(std::min(amount(parent, name), 1e11));
}

Totals read_totals(xml::Element project) {
    return {.succeeded = count(project, "njobs_success"),
            .failed = count(project, "njobs_error"),
            .elapsed = Seconds(amount(project, "elapsed_time")),
            .cpu_time = Seconds(amount(project, "cpu_time")),
            .card_time = Seconds(amount(project, "gpu_time")),
            .cpu_operations = amount(project, "cpu_ec") / credit_per_operation,
            .card_operations = amount(project, "gpu_ec") / credit_per_operation};
}

Result<int> exact(xml::Element parent, std::string_view name, int least, int most) {
    const xml::Element element = parent.child(name);
    if (!element) return 0;
    const auto value = element.integer();
    if (value && *value >= least && *value <= most) return static_cast<int>(*value);
    return damaged(element, fmt::format("<{}> is \"{}\"", name, element.text().substr(0, 40)));
}

Failure damaged(xml::Element where, std::string_view cause) {
    return fail("client_state.xml is damaged at line {}: {}", where.line(), printable(cause));
}

std::string remainder_key(std::string_view kind, std::string_view project_url, std::string_view name) {
    return std::string(trim(fmt::format("{} {} {}", kind, directory_name(project_url), name)));
}

std::string remainder_key(std::string_view project_url, const VersionKey& version) {
    return remainder_key("app_version", project_url,
                         fmt::format("{} {} {} {}", version.app, version.platform, version.number, version.plan_class));
}

void keep_only(Remainder& remainder, const std::string& key, xml::Element record, Names kept) {
    keep_if(remainder, key, record, kept, true);
}

void keep_others(Remainder& remainder, const std::string& key, xml::Element record, Names understood) {
    keep_if(remainder, key, record, understood, false);
}

void write_remainder(xml::Writer& out, const Remainder& remainder, const std::string& key) {
    if (const auto kept = remainder.find(key); kept != remainder.end()) out.raw(kept->second);
}

}  // namespace holdfast::stock
