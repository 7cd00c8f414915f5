#include "client/programs/probe/watch.h"

#include <cstdio>
#include <thread>

#include "api/base/text.h"
#include "client/programs/probe/kernel_files.h"
#include "client/programs/probe/nvml.h"

namespace holdfast::probe {
namespace {

using Records = std::vector<device::Record>;

[[noreturn]] void give_up(const Error& error) {
    fmt::print(stderr, "holdfast-probe: {}\n", printable(error.message));
    Output::leave(1);
}

template <class T>
T or_give_up(Result<T> result) {
    if (!result) give_up(result.error());
    return std::move(*result);
}

Records sample(const std::optional<Nvml>& nvml, const std::string& addresses) {
    Records records = nvml ? or_give_up(nvml->samples()) : Records();
    for (const std::string_view address : split(addresses, ',')) {
        if (!address.empty()) records.push_back(sysfs_sample(std::string(address)));
    }
    return records;
}

Records locate(const std::optional<Nvml>& nvml, const std::string& pid_list) {
    std::set<int> pids;
    for (const std::string_view word : split(pid_list, ',')) {
        if (const auto pid = parse_integer(word)) pids.insert(static_cast<int>(*pid));
    }
    Records places = nvml ? or_give_up(nvml->places(pids)) : Records();
    if (places.empty()) places = places_by_fdinfo(pids);
    return places.empty() ? places_by_nodes(pids) : places;
}

std::optional<device::Record> next_question() {
    std::string line;
    for (int character = 0; (character = std::getchar()) != '\n'; line += static_cast<char>(character)) {
        if (character == EOF) return std::nullopt;
    }
    return device::Record::parse(line);
}

}  // namespace

void watch(const Output& output, bool use_nvml) {
    // Without NVML there are still the kernel's files.
    std::optional<Nvml> nvml;
    if (use_nvml) {
        if (Result<Nvml> opened = Nvml::open()) nvml = std::move(*opened);
    }
    if (nvml) {
        for (const device::DriverDevice& card : nvml->cards()) output.write({"watching", {{"uuid", card.uuid}}});
    }
    if (nvml && nvml->subscribe()) {
        std::thread([&] {
            for (;;) output.write(or_give_up(nvml->next_xid()));
        }).detach();
    }
    output.write({"ready"});

    while (const std::optional<device::Record> question = next_question()) {
        const Records answer = question->kind == "sample" ? sample(nvml, question->text("addresses"))
                                                          : locate(nvml, question->text("pids"));
        for (const device::Record& record : answer) output.write(record);
        output.write({"end"});
    }
    Output::leave(0);
}

}  // namespace holdfast::probe
