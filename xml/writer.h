// Writes BOINC's dialect: well-formed XML with one element a line, which stock readers depend on.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace holdfast::xml {

// Names are the program's own and are written as they are. Values may hold any bytes and always stay text.
// Bytes that are not UTF-8 become "&#N;", which BOINC reads back as the same bytes. Control characters, which
// XML cannot hold at all, become U+FFFD.
class Writer {
public:
    void open(std::string_view name);
    void open(std::string_view name, std::string_view attribute, std::string_view value);
    void close();  // the innermost open element

    void text(std::string_view name, std::string_view value);  // on one line: line ends become references
    void text(std::string_view name, std::string_view attribute, std::string_view attribute_value,
              std::string_view value);
    void integer(std::string_view name, std::int64_t value);
    void real(std::string_view name, double value);         // six decimals, as stock; 0 if not finite
    void boolean(std::string_view name, bool value);        // <x>0</x> or <x>1</x>
    void flag(std::string_view name, bool present = true);  // <x/> or nothing

    // Each tag on a line of its own, with the lines of the value between them: for keys and signatures.
    void lines(std::string_view name, std::string_view value);

    // Markup that the caller answers for. A line end is added if it lacks one.
    void raw(std::string_view markup);

    // From now on, long output goes to `outlet` in pieces as it is written, and `take` gives only the rest.
    void stream_to(std::function<void(std::string_view)> outlet) { outlet_ = std::move(outlet); }

    void reserve(std::size_t bytes) { out_.reserve(bytes); }
    std::string take();  // closes what is open, and leaves the writer empty

private:
    void start_tag(std::string_view name);
    void start_tag(std::string_view name, std::string_view attribute, std::string_view value);
    void end_tag(std::string_view name);
    void plain(std::string_view name, std::string_view value);

    std::string out_;
    std::vector<std::string> open_;
    std::function<void(std::string_view)> outlet_;
};

// Text made safe for one line of an element's content.
std::string escape(std::string_view text);

// Replaces by U+FFFD whatever no XML document can hold, even in CDATA. Markup stays as it is.
std::string legal_characters(std::string_view text);

}  // namespace holdfast::xml
