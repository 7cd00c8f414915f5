// Bytes with a label and a checksum: the form of checkpoints, and of the parts of a split job.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "api/base/result.h"

namespace holdfast::runtime {

// The largest pair sum saves a little over 4 GiB.
inline constexpr std::size_t largest_record_bytes = std::size_t{5} << 30;

struct Record {
    std::string identity;
    std::uint64_t sequence = 0;
    std::string payload;
};

std::string seal(const Record& record);

// The message completes a sentence that begins with the file's name.
Result<Record> unseal(std::string_view bytes);

std::uint32_t checksum(std::string_view bytes);

template <class T>
std::string_view bytes_of(std::span<const T> values) {
    return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

template <class T>
void append(std::string& bytes, const T& value) {
    bytes += bytes_of<T>({&value, 1});
}

// Fills `values` from the front of `bytes` and drops what it used. False if there is too little.
template <class T>
[[nodiscard]] bool take(std::string_view& bytes, std::span<T> values) {
    if (bytes.size() < values.size_bytes()) return false;
    bytes.copy(reinterpret_cast<char*>(values.data()), values.size_bytes());
    bytes.remove_prefix(values.size_bytes());
    return true;
}

template <class T>
[[nodiscard]] bool take(std::string_view& bytes, T& value) {
    return take(bytes, std::span<T>(&value, 1));
}

}  // namespace holdfast::runtime
