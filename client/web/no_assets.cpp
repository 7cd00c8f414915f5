// Stands in for the page's files where they cannot be bundled.
#include "client/web/page.h"

namespace holdfast::web {

std::span<const Asset> page_assets() {
    return {};
}

}  // namespace holdfast::web
