#include "tests/support/places.h"

#include <cstdlib>
#include <stdexcept>

namespace holdfast::test {
namespace {

// Otherwise tasks on NVIDIA cards, and NVIDIA's driver, would look for the machine's own MPS daemon in /tmp/nvidia-mps.
[[maybe_unused]] const int mps_hidden = ::setenv("CUDA_MPS_PIPE_DIRECTORY", no_mps_directory, 1);

// The variable lets tests that were built on one machine run on another, which has a GPU.
Path root(const char* variable, const char* built_in) {
    const char* const moved = std::getenv(variable);
    return moved != nullptr ? moved : built_in;
}

}  // namespace

Path program(std::string_view name) {
    return root("HOLDFAST_BUILD_DIR", HOLDFAST_BUILD_DIR) / "bin" / name;
}

Path test_program(std::string_view name) {
    return root("HOLDFAST_BUILD_DIR", HOLDFAST_BUILD_DIR) / "tests/bin" / name;
}

Path data_file(std::string_view name) {
    return root("HOLDFAST_SOURCE_DIR", HOLDFAST_SOURCE_DIR) / "tests/data" / name;
}

std::string slurp(const Path& path) {
    auto bytes = read_file(path);
    if (!bytes) throw std::runtime_error(bytes.error().message);
    return std::move(*bytes);
}

void spit(const Path& path, std::string_view bytes, unsigned mode) {
    std::filesystem::create_directories(path.parent_path());
    const Status written = write_file(path, bytes, Sync::no, mode);
    if (!written) throw std::runtime_error(written.error().message);
}

TempDir::TempDir() {
    std::string name = std::filesystem::temp_directory_path() / "holdfast-test-XXXXXX";
    if (::mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot create " + name);
    path_ = name;
}

TempDir::~TempDir() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
}

}  // namespace holdfast::test
