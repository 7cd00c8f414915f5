// Servers copy this text raw and look only for the closing tag, so escaping cannot protect it.
#include "client/formats/protocol/stderr_out.h"

#include "api/base/text.h"
#include "client/core/model/host.h"
#include "xml/writer.h"

namespace holdfast {
namespace {

constexpr std::size_t max_message_bytes = 8000;

// Puts a space into whatever would end an enclosing block.
std::string break_closing_tags(std::string_view foreign) {
    const std::string text = xml::legal_characters(foreign);
    std::string out;
    for (std::size_t at = 0; at < text.size(); ++at) {
        const std::string_view rest = std::string_view(text).substr(at);
        out += text[at];
        for (const std::string_view end : {"]]>", "</stderr_out>", "</stderr_txt>", "</message>"}) {
            if (rest.starts_with(end)) out += ' ';
        }
    }
    return out;
}

std::string shorten(std::string text, std::size_t max_bytes) {
    constexpr std::string_view mark = "\n[Part of the text is left out here.]\n";
    if (text.size() <= max_bytes) return text;
    const auto inside_character = [&](std::size_t at) { return (text[at] & 0xC0) == 0x80; };
    std::size_t head_end = (max_bytes - mark.size()) / 2;
    std::size_t tail_begin = text.size() - head_end;
    while (inside_character(head_end)) --head_end;
    while (inside_character(tail_begin)) ++tail_begin;
    return text.replace(head_end, tail_begin - head_end, mark);
}

std::string message_of(const Outcome& outcome) {
    std::string text =
        outcome.message.empty() ? "" : shorten(break_closing_tags(outcome.message), max_message_bytes / 2) + '\n';
    for (const FileFault& fault : outcome.file_faults) {
        xml::Writer out;
        out.open("file_xfer_error");
        out.text("file_name", fault.file_name);
        out.integer("error_code", fault.code);
        if (!fault.message.empty()) out.text("error_message", fault.message);
        const std::string block = out.take();
        if (text.size() + block.size() > max_message_bytes) return text + "More files failed.\n";
        text += block;
    }
    return text;
}

}  // namespace

std::string stderr_out_content(const Outcome& outcome) {
    return fmt::format("<core_client_version>{}.{}.{}</core_client_version>\n{}", boinc_major, boinc_minor,
                       boinc_release, stderr_out_body(outcome));
}

std::string stderr_out_body(const Outcome& outcome) {
    std::string out = "<![CDATA[\n";
    if (const std::string message = message_of(outcome); !message.empty()) {
        out += "<message>\n" + message + "</message>\n";
    }
    if (!outcome.stderr_text.empty()) {
        constexpr std::size_t closing_bytes = 128;  // and the client's version
        const std::size_t room = max_stderr_out_bytes - out.size() - closing_bytes;
        out += "<stderr_txt>\n" + shorten(break_closing_tags(outcome.stderr_text), room) + "\n</stderr_txt>\n";
    }
    return out + "]]>\n";
}

// The stock client puts its message before or after the application's text, which may hold any of these tags.
void read_stderr_out(std::string_view body, Outcome& outcome) {
    constexpr std::string_view opening = "<stderr_txt>\n";
    constexpr std::string_view closing = "\n</stderr_txt>";
    constexpr std::string_view cdata = "<![CDATA[";
    body = trim(body);
    if (body.starts_with(cdata)) body.remove_prefix(cdata.size());
    if (body.ends_with("]]>")) body.remove_suffix(3);
    std::string rest(body);
    if (const std::size_t begin = body.find(opening); begin != std::string_view::npos) {
        const std::string_view tail = body.substr(begin + opening.size());
        const std::size_t end = tail.rfind(closing);
        outcome.stderr_text = tail.substr(0, end);
        rest = body.substr(0, begin);
        if (end != std::string_view::npos) rest += tail.substr(end + closing.size());
    }
    for (const std::string_view tag : {"<message>", "</message>"}) {
        for (std::size_t at = 0; (at = rest.find(tag, at)) != std::string::npos;) rest.erase(at, tag.size());
    }
    outcome.message = trim(rest);
}

}  // namespace holdfast
