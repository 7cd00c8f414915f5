// Reads a settings file by its tables, repairing what has one sensible reading and reporting the rest.
#pragma once

#include <functional>
#include <optional>

#include "client/formats/settings/reader.h"
#include "client/formats/settings/settings_table.h"
#include "xml/reader.h"

namespace holdfast::settings {

inline constexpr std::size_t most_problems = 50;  // reported for one file

// An element that holds others.
struct Block {
    std::string_view name;
    std::string_view parent;                      // empty for the root
    std::function<void(xml::Element)> read = {};  // none: it only groups options
};

// What may appear while one record is read. Anything else is looked for in the scopes around it.
struct Scope {
    Table options;
    std::vector<Block> blocks = {};
};

class TableReader {
public:
    explicit TableReader(std::string_view file) : file_(file) {}

    SettingsReading read(std::string_view bytes, const Scope& scope);

    // For Block::read.
    void read_record(xml::Element record, std::string_view name, const Scope& scope);
    void mistake(xml::Element where, std::string message) { mistake(where.line(), std::move(message)); }

    // A mistake by which something that was meant to count has been skipped.
    void skip(xml::Element where, std::string message);
    int skipped() const { return skipped_; }

    // Further mistakes will not be shown, so they are not worth a search for what was meant.
    bool has_enough_problems() const { return reading_.problems.size() > most_problems; }

    bool root_closed() const { return root_closed_; }

    void allow_unknown_elements() { unknown_allowed_ = true; }

private:
    void mistake(int line, std::string message);
    void read_children(xml::Element parent, std::string_view block, bool after_repair);
    void read_element(xml::Element element, std::string_view block, bool after_repair);
    bool check_place(xml::Element element, std::string_view name, std::string_view expected, std::string_view block);
    void read_option(xml::Element element, const Option& option, bool after_repair);
    void report_unknown(xml::Element element);
    void finish_problems(const xml::Document& document);

    std::string file_;
    std::vector<const Scope*> scopes_;
    SettingsReading reading_;
    std::vector<std::string> without_effect_;
    std::optional<int> open_comment_line_;
    bool unknown_allowed_ = false;
    bool recognised_ = false;
    bool root_seen_ = false;
    bool root_closed_ = false;
    int skipped_ = 0;
};

// " Did you mean …?", or nothing if no name is near.
std::string suggestion(std::string_view written, const std::vector<std::string>& names);

}  // namespace holdfast::settings
