#include "client/formats/settings/writer.h"

#include <algorithm>

#include "client/formats/settings/settings_table.h"

namespace holdfast {
namespace {

using namespace settings;

struct Write {
    xml::Writer& out;
    std::string_view name;

    void operator()(Inert) const {}
    void operator()(const bool* value) const { out.boolean(name, *value); }
    void operator()(const int* value) const { out.integer(name, *value); }
    void operator()(const double* value) const { out.real(name, *value); }
    void operator()(const std::optional<double>* value) const {
        if (*value) out.real(name, **value);
    }
    void operator()(const std::string* value) const {
        if (!value->empty()) out.text(name, *value);
    }
    void operator()(const std::vector<std::string>* list) const {
        for (const std::string& item : *list) out.text(name, item);
    }
    void operator()(CardName card) const { (*this)(card.name); }

    // A UUID or a PCI address means the same under any of these names, so it goes under the first.
    void operator()(IgnoredCard cards) const {
        const std::string prefix = std::string(cards.resource) + ' ';
        std::erase_if(*cards.list, [&](const std::string& card) {
            const bool numbered = card.find(' ') != std::string::npos;
            if (numbered && !card.starts_with(prefix)) return false;
            out.text(name, numbered ? card.substr(prefix.size()) : card);
            return true;
        });
    }
};

void write_block(xml::Writer& out, const Table& table, std::string_view block) {
    for (const Option& option : table) {
        if (option.block == block) std::visit(Write{out, option.name}, option.target);
    }
}

}  // namespace

void write_options(xml::Writer& out, Options options) {
    const Table table = table_of(options);
    write_block(out, table, "options");
    for (Exclusion& exclusion : options.exclusions) {
        out.open("exclude_gpu");
        write_block(out, table_of(exclusion), "exclude_gpu");
        out.close();
    }
    out.open("proxy_info");
    write_block(out, table, "proxy_info");
    out.close();
}

bool is_inert_option(std::string_view block, std::string_view name) {
    Options unused;
    const Table table = table_of(unused);
    return std::any_of(table.begin(), table.end(), [&](const Option& option) {
        return option.block == block && option.name == name && std::holds_alternative<Inert>(option.target);
    });
}

}  // namespace holdfast
