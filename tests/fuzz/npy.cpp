// Points as .npy.
#include "app/pairsum/npy.h"

#include "tests/fuzz/target.h"

namespace holdfast::fuzz {

void try_input(std::string_view bytes) {
    for (const auto interaction : {pairsum::Interaction::distance, pairsum::Interaction::wave}) {
        const auto points = pairsum::read_npy(bytes, interaction);
        if (!points) continue;
        require(points->size() * 16 < bytes.size(), "every point was in the file");
        const auto again = pairsum::read_npy(pairsum::points_as_npy(*points, interaction), interaction);
        require(again && *again == *points, "points can be written and read again");
    }
}

}  // namespace holdfast::fuzz
