// Decides which column of a table is which.
#include <algorithm>
#include <cctype>

#include "api/base/text.h"
#include "app/pairsum/columns.h"
#include "app/pairsum/csv_table.h"

namespace holdfast::pairsum {
namespace {

// The first five are the columns of a point.
enum Role : std::size_t { x, y, z, real, imaginary, label, unknown };

std::string letters_of(std::string_view name) {
    std::string letters;
    for (const char c : to_lower(name)) {
        if (std::isalnum(static_cast<unsigned char>(c)) != 0) letters += c;
    }
    return letters;
}

Role role_of_letters(const std::string& letters) {
    constexpr std::array<std::string_view, unknown> names{
        " x posx xpos xcoord ",
        " y posy ypos ycoord ",
        " z posz zpos zcoord ",
        " b br bre breal reb realb re real w weight ",
        " bi bim bimag bimaginary imb imagb im imag imaginary ",
        " id index idx no nr row point name label note notes comment unnamed0 "};
    for (std::size_t role = 0; role < names.size(); ++role) {
        if (contains(names[role], " " + letters + " ")) return static_cast<Role>(role);
    }
    return unknown;
}

Role role_of(std::string_view name) {
    if (name.empty() || name == "#") return label;
    const Role whole = role_of_letters(letters_of(name));  // "b (imag)"
    return whole != unknown ? whole
                            : role_of_letters(letters_of(name.substr(0, name.find_first_of("([/"))));  // "x [m]"
}

// For each column of the header.
std::vector<bool> columns_with_a_number(const Table& table) {
    std::vector<bool> found(table.header->cells.size());
    for (const Row& row : table.rows) {
        for (std::size_t column = 0; column < std::min(found.size(), row.cells.size()); ++column) {
            if (!found[column]) found[column] = resembles_number(row.cells[column]);
        }
    }
    return found;
}

Result<Columns> by_name(const Table& table, Interaction interaction) {
    const Row& header = *table.header;
    std::array<std::optional<std::size_t>, label> found;
    std::vector<std::size_t> others;
    const std::vector<bool> holds_a_number = columns_with_a_number(table);
    for (std::size_t column = 0; column < header.cells.size(); ++column) {
        const Role role = role_of(header.cells[column]);
        if (role == unknown && holds_a_number[column]) others.push_back(column);
        if (role >= label) continue;
        if (found[role]) return fail("line {}: two columns could be {}", header.line, column_names[role]);
        found[role] = column;
    }
    if (!found[real] && others.size() == 1) found[real] = std::exchange(others, {}).front();
    if (!found[real]) return fail("line {}: no column is named b, and {}", header.line, columns_wanted(interaction));
    if (found[imaginary] && interaction == Interaction::distance) {
        return fail("line {}: the column \"{}\" holds imaginary parts, but {}", header.line,
                    header.cells[*found[imaginary]], columns_wanted(interaction));
    }
    if (!found[imaginary] && !others.empty() && interaction == Interaction::wave) {
        return fail("line {}: if the column \"{}\" is the imaginary part of b, name it b_imag; if not, remove it",
                    header.line, header.cells[others.front()]);
    }
    Columns columns{.width = header.cells.size()};
    for (const auto& place : found) {
        if (place) columns.places.push_back(*place);
    }
    return columns;
}

Result<Columns> by_position(const Table& table, Interaction interaction) {
    const Row& first = table.rows.front();
    // A table that does not start in a sheet's first column has empty cells on its left.
    std::size_t margin = first.cells.size();
    for (const Row& row : table.rows) {
        const auto filled = std::find_if(row.cells.begin(), row.cells.end(), [](const auto& c) { return !c.empty(); });
        margin = std::min<std::size_t>(margin, filled - row.cells.begin());
    }
    // A column that numbers the rows must not pass for x.
    if (table.caption.size() == first.cells.size() && role_of(table.caption[margin]) == label) ++margin;
    const std::size_t count = first.cells.size() - margin;
    if (count < 4 || count > 3 + parts_of(interaction)) {
        return fail("line {}: there are {} values, but {}{}", first.line, count, columns_wanted(interaction),
                    count > 5 && table.separator == ',' ? "; with decimal commas, separate values by semicolons" : "");
    }
    Columns columns{.width = first.cells.size()};
    for (std::size_t place = margin; place < columns.width; ++place) columns.places.push_back(place);
    return columns;
}

}  // namespace

bool names_axes(const std::vector<std::string>& cells) {
    std::array<bool, unknown + 1> seen{};
    for (const std::string& cell : cells) seen[role_of(cell)] = true;
    return seen[x] && seen[y] && seen[z];
}

Result<Columns> find_columns(const Table& table, Interaction interaction) {
    return table.header ? by_name(table, interaction) : by_position(table, interaction);
}

}  // namespace holdfast::pairsum
