// A fixture for stories about one host. It starts with two equal cards and two CPUs.
#pragma once

#include <gmock/gmock.h>

#include "tests/sim/world.h"

namespace holdfast::sim {

using testing::HasSubstr;

class Scenario : public testing::Test, public World {
protected:
    void TearDown() override {
        if (HasFailure()) std::puts(log_tail().c_str());
    }

    Site& begin(std::vector<App> apps) {
        Site& site = add_site(std::move(apps));
        start_client();
        return site;
    }

    // Runs until a task on that card has done so much, and gives its process.
    Process& wait_for_work(int card, Seconds work = 25s) {
        require(run_until([&] { return computer.on(card) && computer.on(card)->work >= work; }),
                "no task got that far");
        return *computer.on(card);
    }

    ProjectId project() { return client().state().projects.begin()->first; }
    Why idle_because(int card) { return why_idle(card).value().why; }
    Why waits_because(const std::string& name) { return client().view(task(name)).reason.value().why; }

    int stints_on(int card) const {
        int count = 0;
        for (const auto& [pid, stint] : computer.stints) {
            count +=
                static_cast<int>(std::count(stint.cards.begin(), stint.cards.end(), computer.gpus.at(card).card.id));
        }
        return count;
    }

    int computing_on(int card) const {
        int count = 0;
        for (const auto& [pid, process] : computer.processes) {
            const bool there =
                std::count(process.cards.begin(), process.cards.end(), computer.gpus.at(card).card.id) > 0;
            count += there && !process.cue && !process.paused ? 1 : 0;
        }
        return count;
    }
};

inline Usage cards(double count, double memory_bytes = 0) {
    return {0.1, Resource(resource::nvidia), count, memory_bytes};
}

}  // namespace holdfast::sim
