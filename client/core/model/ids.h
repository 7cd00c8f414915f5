// How records refer to one another.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace holdfast {

// Given out in rising order, from 1.
enum class ProjectId : std::int64_t {};
enum class VersionId : std::int64_t {};
enum class FileId : std::int64_t {};
enum class TaskId : std::int64_t {};

// A card's UUID, else its PCI address and model, else its platform, name and position. Never an ordinal alone.
using DeviceId = std::string;

// A kind of processor, by the name that servers and applications use for it.
using Resource = std::string;

namespace resource {
inline constexpr std::string_view cpu = "CPU";
inline constexpr std::string_view nvidia = "NVIDIA";
inline constexpr std::string_view amd = "ATI";
inline constexpr std::string_view intel = "intel_gpu";
inline constexpr std::string_view opencl_cpu = "opencl_cpu";  // a CPU behind an OpenCL driver, such as PoCL
}  // namespace resource

}  // namespace holdfast
