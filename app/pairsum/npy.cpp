#include "app/pairsum/npy.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "api/base/text.h"
#include "api/runtime/record.h"
#include "app/pairsum/columns.h"

namespace holdfast::pairsum {
namespace {

constexpr std::string_view magic = "\x93NUMPY";

struct Layout {
    std::size_t value_bytes = 0;
    bool big_endian = false;
    bool by_column = false;
    std::size_t rows = 0;
    std::size_t columns = 0;
};

// The header is a Python dictionary. This gives its text from the start of a key's value.
std::string_view value_of(std::string_view header, std::string_view key) {
    const std::size_t at = header.find(key);
    const std::size_t colon = at == std::string_view::npos ? at : header.find(':', at);
    return colon == std::string_view::npos ? "" : trim(header.substr(colon + 1));
}

Result<std::string_view> take_header(std::string_view& bytes) {
    if (!looks_like_npy(bytes)) return fail("this is not a .npy file: it does not begin as one");
    bytes.remove_prefix(magic.size());
    std::array<std::uint8_t, 2> version{};
    if (!runtime::take(bytes, version)) return fail("the .npy header is cut off");
    if (version[0] < 1 || version[0] > 3) return fail("version {} of the .npy format is unknown", version[0]);
    std::array<std::uint16_t, 2> length{};
    const bool whole = runtime::take(bytes, std::span<std::uint16_t>(length).first(version[0] == 1 ? 1 : 2));
    const std::size_t size = length[0] + (std::size_t{length[1]} << 16);
    if (!whole || size > bytes.size()) return fail("the .npy header is cut off");
    const std::string_view header = bytes.substr(0, size);
    bytes.remove_prefix(size);
    return header;
}

Result<Layout> parse_header(std::string_view header) {
    const std::string_view type_text = value_of(header, "descr");
    const std::string_view order = value_of(header, "fortran_order");
    const std::string_view shape_text = value_of(header, "shape");
    if (type_text.empty() || !(order.starts_with("True") || order.starts_with("False")) ||
        !shape_text.starts_with('(')) {
        return fail("the .npy header is damaged");
    }
    if (type_text.starts_with('[')) return fail("the array has named fields; save a plain float32 or float64 array");
    const std::string_view type = type_text.substr(1, type_text.find(type_text[0], 1) - 1);
    if (type != "<f4" && type != "<f8" && type != ">f4" && type != ">f8") {
        return fail("the array's type is {}; save it as float32 or float64", type.substr(0, 20));
    }
    const std::string_view shape = shape_text.substr(1, shape_text.find(')') - 1);
    std::vector<std::size_t> sizes;
    for (std::string_view size : split(shape, ',')) {
        if (trim(size).empty()) continue;
        if (size.ends_with('L')) size.remove_suffix(1);  // as Python 2 wrote
        const auto number = parse_integer(size);
        if (!number || *number < 0) return fail("the .npy header is damaged");
        sizes.push_back(*number);
    }
    if (sizes.size() != 2) return fail("the array's shape is ({}), but it needs one row for each point", shape);
    return Layout{type[2] == '4' ? 4U : 8U, type[0] == '>', order.starts_with("True"), sizes[0], sizes[1]};
}

template <class Real>
double value_at(std::string_view data, std::size_t index, bool big_endian) {
    std::array<char, sizeof(Real)> bytes;
    data.copy(bytes.data(), bytes.size(), index * bytes.size());
    if (big_endian) std::ranges::reverse(bytes);
    return std::bit_cast<Real>(bytes);
}

std::string header_for(std::string_view type, const std::string& shape) {
    std::string header = fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({}), }}", type, shape);
    header.append(63 - (magic.size() + 4 + header.size()) % 64, ' ') += '\n';  // the data starts at a multiple of 64
    std::string bytes(magic);
    runtime::append(bytes, std::array<std::uint8_t, 2>{1, 0});
    runtime::append(bytes, static_cast<std::uint16_t>(header.size()));
    return bytes + header;
}

}  // namespace

bool looks_like_npy(std::string_view bytes) {
    return bytes.starts_with(magic);
}

Result<std::vector<Point>> read_npy(std::string_view bytes, Interaction interaction) {
    const auto layout = take_header(bytes).and_then(parse_header);
    if (!layout) return fail(layout);
    const auto [value_bytes, big_endian, by_column, rows, columns] = *layout;
    if (columns < 4 || columns > 3 + parts_of(interaction)) {
        return fail("the array's shape is ({}, {}), but {}{}", rows, columns, columns_wanted(interaction),
                    rows == 4 || rows == 5 ? "; it may need transposing" : "");
    }
    const std::size_t whole_rows = bytes.size() / (columns * value_bytes);
    if (whole_rows < rows) return fail("the file is cut off: it has the bytes for {} of {} rows", whole_rows, rows);
    if (bytes.size() > rows * columns * value_bytes) return fail("there is more in the file after the array");

    std::vector<Point> points(rows);
    for (std::size_t row = 0; row < rows; ++row) {
        for (std::size_t column = 0; column < columns; ++column) {
            const std::size_t index = by_column ? column * rows + row : row * columns + column;
            const double value = (value_bytes == 4 ? value_at<float> : value_at<double>)(bytes, index, big_endian);
            if (!std::isfinite(value)) {
                return fail("row {}: {} is {}, which is not finite (element [{}, {}])", row + 1, column_names[column],
                            value, row, column);
            }
            column_of(points[row], column) = value;
        }
    }
    return points;
}

std::string points_as_npy(std::span<const Point> points, Interaction interaction) {
    const std::size_t columns = 3 + parts_of(interaction);
    const auto fits_float = [](double value) { return std::abs(value) < 1e38 && static_cast<float>(value) == value; };
    const bool single = std::ranges::all_of(points, [&](const Point& point) {
        return std::ranges::all_of(point.place, fits_float) && std::ranges::all_of(point.weight, fits_float);
    });
    std::string bytes = header_for(single ? "<f4" : "<f8", fmt::format("{}, {}", points.size(), columns));
    for (Point point : points) {
        for (std::size_t column = 0; column < columns; ++column) {
            if (single) {
                runtime::append(bytes, static_cast<float>(column_of(point, column)));
            } else {
                runtime::append(bytes, column_of(point, column));
            }
        }
    }
    return bytes;
}

std::string results_as_npy(std::span<const float> results, std::size_t parts) {
    return header_for(parts == 1 ? "<f4" : "<c8", fmt::format("{},", results.size() / parts))
        .append(runtime::bytes_of(results));
}

}  // namespace holdfast::pairsum
