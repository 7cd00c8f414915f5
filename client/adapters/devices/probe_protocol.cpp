#include "client/adapters/devices/probe_protocol.h"

#include <fmt/core.h>

#include "api/base/text.h"

namespace holdfast::device {

Record Record::parse(std::string_view line) {
    Record record;
    if (line.ends_with('\n')) line.remove_suffix(1);
    record.kind = line.substr(0, line.find('\t'));
    for (const std::string_view field : split(line, '\t')) {
        const std::size_t equals = field.find('=');
        if (equals != std::string_view::npos) record.fields.emplace(field.substr(0, equals), field.substr(equals + 1));
    }
    return record;
}

std::string Record::line() const {
    std::string out = kind;
    for (const auto& [name, value] : fields) {
        std::string flat = value;
        for (char& character : flat) {
            if (character == '\t' || character == '\n') character = ' ';
        }
        out += fmt::format("\t{}={}", name, printable(flat));
    }
    return out + '\n';
}

std::string Record::text(std::string_view name) const {
    const auto found = fields.find(name);
    return found == fields.end() ? "" : found->second;
}

std::optional<double> Record::number(std::string_view name) const {
    return parse_real(text(name));
}

void Record::set(const std::string& name, std::optional<double> value) {
    if (value) fields[name] = fmt::format("{}", *value);
}

}  // namespace holdfast::device
