#include "app/denoise/manifest.h"

#include "api/runtime/record.h"

namespace holdfast::denoise {
namespace {

constexpr const char* manifest_file = "manifest.bin";

// A count, and then the items.
template <class List>
void append_list(std::string& bytes, const List& list) {
    runtime::append(bytes, static_cast<std::uint32_t>(list.size()));
    bytes += runtime::bytes_of<typename List::value_type>(list);
}

template <class List>
bool take_list(std::string_view& bytes, List& list) {
    std::uint32_t count = 0;
    if (!runtime::take(bytes, count) || count > bytes.size()) return false;
    list.resize(count);
    return runtime::take(bytes, std::span(list));
}

}  // namespace

Status write_manifest(const Path& directory, const Settings& settings, const std::vector<Output>& outputs) {
    runtime::Record record{.identity = flags_for(settings)};
    for (const Output& output : outputs) {
        append_list(record.payload, output.name);
        append_list(record.payload, output.shares);
    }
    return write_file(directory / manifest_file, seal(record), Sync::yes);
}

Result<std::vector<Output>> read_manifest(const Path& directory, const Settings& settings) {
    const Path file = directory / manifest_file;
    const auto bytes = read_file(file, runtime::largest_record_bytes);
    if (!bytes) return fail(bytes);
    const auto record = runtime::unseal(*bytes);
    if (!record) return fail("{} {}", to_utf8(file), record.error().message);
    if (record->identity != flags_for(settings)) {
        return fail("{} belongs to another job ({}), not to this one ({})", to_utf8(directory), record->identity,
                    flags_for(settings));
    }
    std::vector<Output> outputs;
    std::string_view rest = record->payload;
    do {
        Output& output = outputs.emplace_back();
        if (!take_list(rest, output.name) || !take_list(rest, output.shares) || output.shares.empty() ||
            Path(output.name).has_parent_path()) {
            return fail("{} is damaged", to_utf8(file));
        }
    } while (!rest.empty());
    return outputs;
}

}  // namespace holdfast::denoise
