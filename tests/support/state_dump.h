// Shows stored records as text, cell by cell, so that a test can compare all of them.
#pragma once

#include "client/adapters/store/rows.h"

namespace holdfast::test {

class Dump final : public Cells {
public:
    Dump(State state, Now time) : Cells(false, time) {
        describe_row(*this, state.client);
        for (auto& [id, record] : state.projects) describe_row(*this, record);
        for (auto& [id, record] : state.versions) describe_row(*this, record);
        for (auto& [id, record] : state.files) describe_row(*this, record);
        for (auto& [id, record] : state.tasks) describe_row(*this, record);
        for (auto& [id, record] : state.devices) describe_row(*this, record);
        for (std::pair<PairingKey, Pairing> record : state.pairings) describe_row(*this, record);
    }

    void cell(const char* name, std::int64_t& value) override { text += fmt::format("{}={}\n", name, value); }
    void cell(const char* name, double& value) override { text += fmt::format("{}={}\n", name, value); }
    void cell(const char* name, std::string& value) override { text += fmt::format("{}={}\n", name, value); }

    std::string text;
};

}  // namespace holdfast::test
