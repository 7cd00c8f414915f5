#include "client/core/engine/host/host_description.h"

namespace holdfast {

HostDescription::HostDescription(const HostDescriptionDeps& deps) : HostDescriptionDeps(deps) {
    if (state_.client().cross_project_id.empty()) renew_cpid();
}

void HostDescription::refresh() {
    const Options& options = settings_.options;
    info_ = machine_.describe();
    info_.cross_project_id = state_.client().cross_project_id;
    if (options.ncpus > 0) info_.cpus = options.ncpus;
    if (options.no_alt_platform) info_.platforms.resize(1);
    info_.platforms.insert(info_.platforms.end(), options.alt_platforms.begin(), options.alt_platforms.end());
    const HostLabels& labels = state_.client().labels;
    if (!labels.product_name.empty()) info_.product_name = labels.product_name;
    if (!labels.os_name.empty()) info_.os_name = labels.os_name;
    if (!labels.os_version.empty()) info_.os_version = labels.os_version;
    if (!labels.domain_name.empty()) info_.domain_name = labels.domain_name;
    if (!options.device_name.empty()) info_.domain_name = options.device_name;
    if (options.suppress_net_info) info_.domain_name = info_.ip_address = {};
}

void HostDescription::set_disk(const DiskUse& disk) {
    info_.disk_bytes = disk.total_bytes;
    info_.disk_free_bytes = disk.free_bytes;
}

const std::string& HostDescription::renew_cpid() {
    std::string id;
    while (id.size() < 32) id += "0123456789abcdef"[static_cast<int>(random_.uniform() * 16)];
    return info_.cross_project_id = state_.edit_client().cross_project_id = id;
}

}  // namespace holdfast
