// All that the client stores.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>

#include "client/model/device.h"
#include "client/model/host.h"
#include "client/model/project.h"
#include "client/model/task.h"

namespace holdfast {

enum class RunMode { always, automatic, never };

struct ModeSetting {
    RunMode lasting = RunMode::automatic;
    RunMode temporary = RunMode::automatic;
    MonoTime temporary_until;

    RunMode at(MonoTime now) const { return now < temporary_until ? temporary : lasting; }
};

struct ClientRecord {
    std::string cross_project_id;
    ModeSetting computing;
    ModeSetting gpus;
    ModeSetting network;
    Availability availability;
};

using PairingKey = std::pair<VersionId, DeviceId>;

struct State {
    ClientRecord client;
    std::map<ProjectId, Project> projects;
    std::map<VersionId, AppVersion> versions;
    std::map<FileId, File> files;
    std::map<TaskId, Task> tasks;
    std::map<DeviceId, Device> devices;
    std::map<PairingKey, Pairing> pairings;
};

}  // namespace holdfast
