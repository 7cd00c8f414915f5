// <host_info>, <coprocs> and <app_version>, with stock's element names.
#include "client/formats/protocol/host_blocks.h"

#include <algorithm>
#include <charconv>

#include "api/base/text.h"

namespace holdfast {
namespace {

// Stock readers lose a value that does not fit their buffer. These are lists of words, so cut between two.
std::string_view clip_words(std::string_view text, std::size_t max_bytes) {
    if (text.size() <= max_bytes) return text;
    return text.substr(0, std::min(text.rfind(' ', max_bytes), max_bytes));
}

// "580.65.06" is 58065. Stock caps the minor number, so that 535.104 still sorts below 536.
std::int64_t driver_number(std::string_view version) {
    const auto parts = split(version, '.');
    if (parts.size() < 2) return 0;
    const auto part = [&](std::size_t index, std::int64_t most) {
        return std::clamp<std::int64_t>(parse_integer(parts[index]).value_or(0), 0, most);
    };
    return part(0, 99999) * 100 + part(1, 99);
}

std::string triple(const std::array<int, 3>& values) {
    return fmt::format("{} {} {}", values[0], values[1], values[2]);
}

void write_cuda(xml::Writer& out, const Card& card) {
    const CudaInfo cuda = card.cuda.value_or(CudaInfo{});
    out.boolean("have_cuda", card.cuda.has_value());
    out.integer("cudaVersion", cuda.version);
    out.integer("drvVersion", driver_number(card.driver_version));
    out.real("totalGlobalMem", card.memory_bytes);
    out.real("sharedMemPerBlock", cuda.shared_memory_per_block);
    out.integer("regsPerBlock", cuda.registers_per_block);
    out.integer("warpSize", cuda.warp_size);
    out.real("memPitch", cuda.memory_pitch);
    out.integer("maxThreadsPerBlock", cuda.max_threads_per_block);
    out.text("maxThreadsDim", triple(cuda.max_block));
    out.text("maxGridSize", triple(cuda.max_grid));
    out.integer("clockRate", card.cuda || !card.opencl ? cuda.clock_khz : std::int64_t{card.opencl->clock_mhz} * 1000);
    out.real("totalConstMem", cuda.constant_memory);
    out.integer("major", cuda.major);
    out.integer("minor", cuda.minor);
    out.real("textureAlignment", cuda.texture_alignment);
    out.boolean("deviceOverlap", cuda.overlap);
    out.integer("multiProcessorCount", cuda.multiprocessors);
}

void write_opencl(xml::Writer& out, const Card& card, const OpenClInfo& opencl) {
    const auto count = [&](std::string_view name, std::uint64_t value) {
        out.integer(name, static_cast<std::int64_t>(value));
    };
    out.open("coproc_opencl");
    out.text("name", opencl.name);
    out.text("vendor", opencl.vendor);
    count("vendor_id", opencl.vendor_id);
    out.boolean("available", true);
    count("half_fp_config", opencl.half_fp_config);
    count("single_fp_config", opencl.single_fp_config);
    count("double_fp_config", opencl.double_fp_config);
    out.boolean("endian_little", opencl.little_endian);
    count("execution_capabilities", opencl.execution_capabilities);
    out.text("extensions", clip_words(opencl.extensions, 2047));
    count("global_mem_size", opencl.global_memory_bytes);
    count("local_mem_size", opencl.local_memory_bytes);
    count("max_clock_frequency", opencl.clock_mhz);
    count("max_compute_units", opencl.compute_units);
    out.integer("nv_compute_capability_major", card.cuda ? card.cuda->major : 0);
    out.integer("nv_compute_capability_minor", card.cuda ? card.cuda->minor : 0);
    for (const char* name : {"amd_simd_per_compute_unit", "amd_simd_width", "amd_simd_instruction_width"})
        out.integer(name, 0);  // unknown
    out.text("opencl_platform_version", clip_words(opencl.platform_version, 63));
    out.text("opencl_device_version", clip_words(opencl.device_version, 127));
    out.text("opencl_driver_version", clip_words(opencl.driver_version, 511));
    out.close();
}

// CAL is AMD's driver from before OpenCL. The stock client too gives only what OpenCL tells in its place.
void write_cal(xml::Writer& out, const Card& card) {
    out.boolean("have_cal", false);
    out.text("CALVersion", "");
    out.integer("localRAM", static_cast<std::int64_t>(card.memory_bytes / (1 << 20)));
    out.integer("engineClock", card.opencl ? card.opencl->clock_mhz : 0);
    for (const char* name : {"target", "uncachedRemoteRAM", "cachedRemoteRAM", "memoryClock", "wavefrontSize",
                             "numberOfSIMD", "doublePrecision", "pitch_alignment", "surface_alignment",
                             "maxResource1DWidth", "maxResource2DWidth", "maxResource2DHeight"})
        out.integer(name, 0);
}

// From "0000:01:00.0".
void write_pci_info(xml::Writer& out, std::string_view address) {
    const auto parts = split(address, ':');
    if (parts.size() != 3) return;
    const auto number = [](std::string_view hex) {
        std::int64_t value = 0;
        std::from_chars(hex.data(), hex.data() + hex.size(), value, 16);
        return value;
    };
    out.open("pci_info");
    out.integer("bus_id", number(parts[1]));
    out.integer("device_id", number(parts[2]));
    out.integer("domain_id", number(parts[0]));
    out.close();
}

std::string_view element_for(const Resource& name) {
    if (name == resource::nvidia) return "coproc_cuda";
    if (name == resource::amd) return "coproc_ati";
    if (name == resource::intel) return "coproc_intel_gpu";
    return "coproc";
}

void write_group(xml::Writer& out, const CardGroup& group, WithRequests requests) {
    const Card& card = group.best;
    const std::string_view element = element_for(card.resource);
    out.open(element);
    if (element == "coproc") out.text("type", card.resource);
    out.integer("count", group.count);
    if (element != "coproc") {
        out.text("name", card.name);
        out.real("available_ram", card.memory_bytes);
        out.boolean("have_opencl", card.opencl.has_value());
    }
    if (requests == WithRequests::yes) {
        out.real("req_secs", group.request.work.count());
        out.real("req_instances", group.request.idle_instances);
        out.real("estimated_delay", group.request.delay.count());
    }
    out.real("peak_flops", card.peak_flops);
    if (card.resource == resource::nvidia) write_cuda(out, card);
    if (card.resource == resource::amd) write_cal(out, card);
    if (card.opencl) write_opencl(out, card, *card.opencl);
    if (card.resource == resource::nvidia && requests == WithRequests::no) {
        for (const std::string& address : group.pci_addresses) write_pci_info(out, address);
    }
    out.close();
}

void write_usage(xml::Writer& out, const Usage& usage, double flops) {
    out.real("avg_ncpus", usage.cpus);
    out.real("flops", flops);
    if (!usage.on_cards()) return;
    out.open("coproc");
    out.text("type", usage.resource);
    out.real("count", usage.cards);
    out.close();
    if (usage.card_memory_bytes > 0) out.real("gpu_ram", usage.card_memory_bytes);
}

}  // namespace

void write_coprocs(xml::Writer& out, const std::vector<CardGroup>& cards, WithRequests requests) {
    out.open("coprocs");
    for (const CardGroup& group : cards) write_group(out, group, requests);
    out.close();
}

void write_host_info(xml::Writer& out, const HostInfo& host, const std::vector<CardGroup>& cards,
                     CoprocsInside inside) {
    out.open("host_info");
    out.integer("timezone", host.timezone_seconds);
    if (!host.domain_name.empty() || !host.ip_address.empty()) {
        out.text("domain_name", host.domain_name);
        out.text("ip_addr", host.ip_address);
    }
    out.text("host_cpid", host.cross_project_id);
    out.integer("p_ncpus", host.cpus);
    out.text("p_vendor", host.cpu_vendor);
    out.text("p_model", host.cpu_model);
    out.text("p_features", clip_words(host.cpu_features, 8191));
    out.real("p_fpops", host.cpu_flops);
    out.real("p_iops", host.cpu_iops);
    out.real("p_membw", 1e9);  // the stock client does not measure it either
    out.real("p_calculated", unix_seconds(host.benchmarked));
    out.boolean("p_vm_extensions_disabled", false);
    out.real("m_nbytes", host.memory_bytes);
    out.real("m_cache", host.cache_bytes);
    out.real("m_swap", host.swap_bytes);
    out.real("d_total", host.disk_bytes);
    out.real("d_free", host.disk_free_bytes);
    if (!host.product_name.empty()) out.text("product_name", host.product_name);
    out.text("os_name", host.os_name);
    out.text("os_version", host.os_version);
    int usable = 0;
    for (const CardGroup& group : cards) usable += group.count;
    out.integer("n_usable_coprocs", usable);
    if (inside == CoprocsInside::yes) write_coprocs(out, cards, WithRequests::no);
    out.close();
}

void write_platforms(xml::Writer& out, const std::vector<std::string>& platforms) {
    for (const std::string& platform : platforms) {
        if (&platform == &platforms.front()) {
            out.text("platform_name", platform);
            continue;
        }
        out.open("alt_platform");
        out.text("name", platform);
        out.close();
    }
}

void write_client_version(xml::Writer& out, std::string_view prefix) {
    out.integer(fmt::format("{}major_version", prefix), boinc_major);
    out.integer(fmt::format("{}minor_version", prefix), boinc_minor);
    out.integer(fmt::format("{}release", prefix), boinc_release);
}

void write_version_key(xml::Writer& out, const VersionKey& key) {
    out.text("platform", key.platform);
    out.integer("version_num", key.number);
    if (!key.plan_class.empty()) out.text("plan_class", key.plan_class);
}

void write_file_ref(xml::Writer& out, const FileRef& ref) {
    out.open("file_ref");
    out.text("file_name", ref.file_name);
    if (!ref.open_name.empty()) out.text("open_name", ref.open_name);
    out.flag("main_program", ref.main_program);
    out.flag("copy_file", ref.copy);
    out.flag("optional", ref.optional);
    out.close();
}

void write_app_version(xml::Writer& out, const VersionSpec& version, WithFiles files) {
    const auto text_if_any = [&](std::string_view name, const std::string& value) {
        if (!value.empty()) out.text(name, value);
    };
    out.open("app_version");
    out.text("app_name", version.key.app);
    out.integer("version_num", version.key.number);
    out.text("platform", version.key.platform);
    text_if_any("plan_class", version.key.plan_class);
    text_if_any("api_version", version.api_version);
    text_if_any("cmdline", version.command_line);
    text_if_any("file_prefix", version.file_prefix);
    if (files == WithFiles::yes) {
        for (const FileRef& ref : version.files) write_file_ref(out, ref);
    }
    write_usage(out, version.usage, version.flops);
    out.flag("dont_throttle", version.dont_throttle);
    out.flag("is_wrapper", version.is_wrapper);
    out.flag("needs_network", version.needs_network);
    out.close();
}

void write_markup(xml::Writer& out, std::string_view name, std::string_view markup) {
    if (markup.empty()) return;
    out.open(name);
    out.raw(markup);
    out.close();
}

}  // namespace holdfast
