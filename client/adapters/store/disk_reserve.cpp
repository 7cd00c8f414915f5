#include "client/adapters/store/disk_reserve.h"

#include <algorithm>

namespace holdfast {
namespace {

constexpr std::int64_t least_bytes = 1 << 20;
constexpr std::int64_t most_reserved_bytes = 32 << 20;  // a reply with 10,000 tasks, in the log and in the database
constexpr std::int64_t first_release_bytes = 256 << 10;

}  // namespace

DiskReserve::DiskReserve(const Path& database) : path_(Path(database) += ".reserve") {
    (void)remove_file(path_);
}

DiskReserve::~DiskReserve() {
    (void)remove_file(path_);
}

Status DiskReserve::fill() {
    if (next_release_bytes_ == first_release_bytes && bytes_ == most_reserved_bytes) return {};
    std::error_code error;
    const auto room = static_cast<std::int64_t>(std::filesystem::space(path_.parent_path(), error).available);
    const std::int64_t bytes = std::max(bytes_, std::clamp((bytes_ + room) / 8, least_bytes, most_reserved_bytes));
    const Result<Fd> file = open_file(path_, Open::write | Open::create | Open::no_follow, 0600);
    if (!file) return fail(file);
    if (const Status allocated = allocate(*file, bytes); !allocated)
        return fail_system(allocated.error(), "no room can be set aside for new tasks");
    bytes_ = bytes;
    next_release_bytes_ = first_release_bytes;
    return {};
}

bool DiskReserve::release_some() {
    if (bytes_ == 0) return false;
    bytes_ = std::max<std::int64_t>(bytes_ - next_release_bytes_, 0);
    next_release_bytes_ *= 2;
    const Result<Fd> file = open_file(path_, Open::write | Open::no_follow);
    return file && truncate(*file, bytes_);
}

}  // namespace holdfast
