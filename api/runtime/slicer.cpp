#include "api/runtime/slicer.h"

#include <algorithm>

namespace holdfast::runtime {

// The time of a slice includes the cost of launching it, so scaling up by proportion errs on the short side. The
// limit guards against one freak reading.
constexpr double max_growth = 16;

void Slicer::record(std::uint64_t steps, Seconds took) {
    const double growth = target / std::max(took, target / max_growth);
    next_ = static_cast<std::uint64_t>(std::clamp(static_cast<double>(steps) * growth, 1.0, 1e18));
    if (next_ > width_) next_ -= next_ % width_;
}

}  // namespace holdfast::runtime
