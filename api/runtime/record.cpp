#include "api/runtime/record.h"

#include <zlib.h>

#include <bit>

namespace holdfast::runtime {
namespace {

static_assert(std::endian::native == std::endian::little, "records are little-endian");

constexpr std::string_view magic = "HOLDFST1";

struct Header {
    std::uint64_t sequence;
    std::uint64_t identity_bytes;
    std::uint64_t payload_bytes;
};

}  // namespace

std::uint32_t checksum(std::string_view bytes) {
    return static_cast<std::uint32_t>(crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

std::string seal(const Record& record) {
    std::string bytes(magic);
    bytes.reserve(magic.size() + sizeof(Header) + record.identity.size() + record.payload.size() + 4);
    append(bytes, Header{record.sequence, record.identity.size(), record.payload.size()});
    bytes += record.identity;
    bytes += record.payload;
    append(bytes, checksum(bytes));
    return bytes;
}

Result<Record> unseal(std::string_view bytes) {
    if (!magic.starts_with(bytes.substr(0, magic.size()))) return fail("is damaged, or is some other kind of file");
    std::string_view rest = bytes.substr(std::min(magic.size(), bytes.size()));
    Header header{};
    if (!take(rest, header) || header.identity_bytes > rest.size() ||
        header.payload_bytes > rest.size() - header.identity_bytes) {
        return fail("is cut off");
    }
    Record record{std::string(rest.substr(0, header.identity_bytes)), header.sequence,
                  std::string(rest.substr(header.identity_bytes, header.payload_bytes))};
    rest.remove_prefix(header.identity_bytes + header.payload_bytes);
    std::uint32_t stored = 0;
    if (!take(rest, stored)) return fail("is cut off");
    if (!rest.empty() || stored != checksum(bytes.substr(0, bytes.size() - sizeof stored))) {
        return fail("is damaged: its checksum is wrong");
    }
    return record;
}

}  // namespace holdfast::runtime
