#include "client/adapters/store/cells.h"

#include <fmt/core.h>

#include "api/base/text.h"

namespace holdfast {

void Cells::operator()(const char* name, Seconds& value) {
    double count = value.count();
    cell(name, count);
    if (loading) value = Seconds(count);
}

void Cells::operator()(const char* name, WallTime& value) {
    double seconds = unix_seconds(value);
    cell(name, seconds);
    if (loading) value = from_unix_seconds(seconds);
}

void Cells::operator()(const char* name, std::optional<MonoTime>& value) {
    WallTime date = value ? now.to_wall(*value) : WallTime();
    (*this)(name, date);
    if (!loading) return;
    const Seconds left = std::min(date - now.wall, date - saved_at);
    value = date == WallTime() ? std::nullopt : std::optional(now.mono + std::max(left, Seconds()));
}

void Cells::operator()(const char* name, MonoTime& value) {
    auto wait = value == MonoTime() ? std::nullopt : std::optional(value);
    (*this)(name, wait);
    if (loading) value = wait.value_or(MonoTime());
}

PackedCells::PackedCells(const Cells& row, std::string& text) : Cells(row.loading, row.now), text_(text) {
    saved_at = row.saved_at;
}

void PackedCells::cell(const char* /*name*/, std::string& value) {
    if (!loading) {
        text_.append(std::to_string(value.size())).append(1, ':').append(value).append(1, ',');
        return;
    }
    const std::string_view rest = std::string_view(text_).substr(read_);
    const std::size_t colon = rest.find(':');
    const auto length = static_cast<std::size_t>(parse_integer(rest.substr(0, colon)).value_or(-1));
    damaged |= colon == std::string_view::npos || length >= rest.size() - colon - 1 || rest[colon + 1 + length] != ',';
    if (damaged) return;
    value = rest.substr(colon + 1, length);
    read_ += colon + length + 2;
}

void PackedCells::cell(const char* name, std::int64_t& value) {
    std::string text = std::to_string(value);
    cell(name, text);
    const auto number = parse_integer(text);
    damaged |= !number;
    if (loading) value = number.value_or(0);
}

void PackedCells::cell(const char* name, double& value) {
    std::string text = fmt::format("{}", value);
    cell(name, text);
    const auto number = parse_real(text);
    damaged |= loading && !number;
    if (loading) value = number.value_or(0);
}

}  // namespace holdfast
