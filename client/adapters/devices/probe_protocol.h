// The lines that holdfast-probe and the client exchange: a kind, then NAME=VALUE fields, with tabs between.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace holdfast::device {

struct Record {
    std::string kind;
    std::map<std::string, std::string, std::less<>> fields;

    static Record parse(std::string_view line);
    std::string line() const;  // with its line end; a driver's text cannot break out of its field

    std::string text(std::string_view name) const;
    std::optional<double> number(std::string_view name) const;
    void set(const std::string& name, std::optional<double> value);  // no value: no field
};

}  // namespace holdfast::device
