// Points as CSV.
#include "app/pairsum/csv.h"

#include <cmath>

#include "tests/fuzz/target.h"

namespace holdfast::fuzz {

void try_input(std::string_view bytes) {
    using pairsum::Interaction;
    const Interaction interaction = bytes.size() % 2 == 0 ? Interaction::wave : Interaction::distance;
    const auto points = pairsum::read_csv(bytes, interaction);
    if (!points) return require(!points.error().message.empty(), "a refusal has words");

    std::string plain;
    for (const auto& [place, weight] : *points) {
        for (const double value : {place[0], place[1], place[2], weight[0], weight[1]}) {
            require(std::isfinite(value), "values are finite");
            plain += fmt::format("{},", value);
        }
        plain.back() = '\n';
    }
    require(!points->empty(), "a table has points", bytes);
    const auto again = pairsum::read_csv(plain, Interaction::wave);
    require(again && *again == *points, "the same points can be read from plain CSV", plain);

    // It never guesses, so being told the decimal mark changes nothing.
    const auto with_point = pairsum::read_csv(bytes, interaction, '.');
    const auto told = with_point && *with_point == *points ? with_point : pairsum::read_csv(bytes, interaction, ',');
    require(told && *told == *points, "one decimal mark explains all values");
}

}  // namespace holdfast::fuzz
