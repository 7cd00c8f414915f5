// The API's words for the model's enumerations. They are released, so they are spelt out here and nowhere else.
#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <utility>

#include "client/core/engine/control.h"

namespace holdfast::web {

template <class Value, std::size_t count>
using Words = std::array<std::pair<Value, std::string_view>, count>;

inline constexpr Words<std::optional<RunMode>, 4> run_mode_words{{{RunMode::always, "always"},
                                                                  {RunMode::automatic, "automatic"},
                                                                  {RunMode::never, "never"},
                                                                  {std::nullopt, "restore"}}};

inline constexpr Words<DeviceMode, 4> device_mode_words{{{DeviceMode::automatic, "automatic"},
                                                         {DeviceMode::paused, "paused"},
                                                         {DeviceMode::draining, "draining"},
                                                         {DeviceMode::excluded, "excluded"}}};

inline constexpr Words<Health, 5> health_words{{{Health::usable, "usable"},
                                                {Health::suspect, "suspect"},
                                                {Health::occupied, "occupied"},
                                                {Health::out, "out"},
                                                {Health::absent, "absent"}}};

inline constexpr Words<Stage, 4> stage_words{{{Stage::downloading, "downloading"},
                                              {Stage::computing, "computing"},
                                              {Stage::uploading, "uploading"},
                                              {Stage::reporting, "reporting"}}};

inline constexpr Words<Activity, 5> activity_words{{{Activity::waiting, "waiting"},
                                                    {Activity::running, "running"},
                                                    {Activity::paused, "paused"},
                                                    {Activity::stopping, "stopping"},
                                                    {Activity::finishing, "finishing"}}};

inline constexpr Words<Severity, 3> severity_words{
    {{Severity::info, "info"}, {Severity::notice, "notice"}, {Severity::error, "error"}}};

inline constexpr Words<Fate, 3> fate_words{
    {{Fate::succeeded, "succeeded"}, {Fate::failed, "failed"}, {Fate::aborted, "aborted"}}};

inline constexpr Words<TaskCommand, 3> task_command_words{
    {{TaskCommand::suspend, "suspend"}, {TaskCommand::resume, "resume"}, {TaskCommand::abort, "abort"}}};

template <class Value, std::size_t count, class Key>
std::string_view word_for(const Words<Value, count>& words, const Key& key) {
    for (const auto& [value, word] : words) {
        if (value == key) return word;
    }
    return {};
}

}  // namespace holdfast::web
