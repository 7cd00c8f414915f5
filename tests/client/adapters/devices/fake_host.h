// The real Drivers adapter and the real probe, on fake drivers, with calls that wait for their answers.
#pragma once

#include <gtest/gtest.h>

#include "api/base/text.h"
#include "client/adapters/devices/drivers.h"
#include "client/io/loop/loop.h"
#include "tests/fake_driver/fake_gpus.h"
#include "tests/support/child.h"

#define EXPECT_SAYS(text, part) EXPECT_PRED2(holdfast::contains, text, part)

namespace holdfast::test {

using Variables = std::map<std::string, std::optional<std::string>>;

struct FakeHost : Drivers::Listener {
    explicit FakeHost(const std::vector<FakeCard>& cards = {{.slot = 0}, {.slot = 1}}, const Variables& inherited = {},
                      Seconds deadline = Seconds(100))
        : gpus(cards) {
        for (const char* mask : {"CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "ROCR_VISIBLE_DEVICES",
                                 "HIP_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL", "ZE_AFFINITY_MASK", "RUSTICL_ENABLE"}) {
            environment[mask] = std::nullopt;
        }
        environment["XDG_CACHE_HOME"] = gpus.root() / "cache";
        for (const auto& [name, value] : gpus.environment()) environment[name] = value;
        for (const auto& [name, value] : inherited) environment[name] = value;
        drivers = make_drivers(loop, {program("holdfast-probe"), environment, deadline, Seconds(0.05)});
        drivers->listen(*this);
    }

    void card_xid(const DeviceId& card, int xid) override { xids.emplace_back(card, xid); }
    void card_telemetry(const std::vector<Telemetry>& samples) override { telemetry = samples; }
    void cards_changed() override { ++changes; }

    [[nodiscard]] bool until(const std::function<bool()>& condition) {
        Watch tick = Watch::timer(loop, [] {});
        return eventually([&] {
            tick.fire_after(Seconds(0.01));
            loop.run_once();
            return condition();
        });
    }

    template <class T>
    T await(const std::function<void(Callback<T>)>& call) {
        std::optional<T> answer;
        call([&](T given) { answer = std::move(given); });
        EXPECT_FALSE(answer) << "answered from inside the call";
        while (!answer) loop.run_once();
        return std::move(*answer);
    }

    Discovery discover(const Search& search = {}) {
        return await<Discovery>([&](Callback<Discovery> done) { drivers->discover(search, std::move(done)); });
    }
    ProbeResult probe(const DeviceId& card) {
        return await<ProbeResult>([&](Callback<ProbeResult> done) { drivers->probe(card, std::move(done)); });
    }
    Result<CardView> view(const std::vector<DeviceId>& cards, Numbering numbering = Numbering::view) {
        return await<Result<CardView>>(
            [&](Callback<Result<CardView>> done) { drivers->view(cards, numbering, std::move(done)); });
    }
    DeviceUse locate(const std::vector<int>& pids) {
        return await<DeviceUse>([&](Callback<DeviceUse> done) { drivers->locate(pids, std::move(done)); });
    }

    // A command as a task would run it, with these changes to the client's environment.
    Command as_task(const Variables& view, const std::vector<std::string>& words) const {
        Variables all = environment;
        for (const auto& [name, value] : view) all[name] = value;
        Command command{{"/usr/bin/env"}};
        for (const auto& [name, value] : all) {
            if (value) {
                command.environment[name] = *value;
            } else {
                command.words.push_back("--unset=" + name);
            }
        }
        command.words.insert(command.words.end(), words.begin(), words.end());
        return command;
    }

    // A CUDA application that has taken this device, or failed to.
    std::unique_ptr<Child> user(const Variables& view, int device, int mebibytes = 1) const {
        auto child = std::make_unique<Child>(
            as_task(view, {test_program("fake-gpu-user"), std::to_string(device), std::to_string(mebibytes)}));
        EXPECT_TRUE(eventually([&] { return !child->out().empty() || !child->running(); }));
        return child;
    }

    std::optional<int> lands_on(const Variables& view, int device) const {
        return gpus.slot_used_by(user(view, device)->pid());
    }

    FakeGpus gpus;
    Variables environment;
    Loop loop;
    std::unique_ptr<Drivers> drivers;
    std::vector<std::pair<DeviceId, int>> xids;
    std::vector<Telemetry> telemetry;
    int changes = 0;
};

inline const Card& in_slot(const Discovery& found, int slot) {
    for (const Card& card : found.cards) {
        if (card.pci_address == pci_address_of(slot)) return card;
    }
    throw std::runtime_error("no card was found in slot " + std::to_string(slot));
}

}  // namespace holdfast::test
