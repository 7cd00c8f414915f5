// Stands in for the page's files in a build without the web manager.
#include "client/rpc/json/page.h"

namespace holdfast::web {

std::span<const Asset> page_assets() {
    return {};
}

}  // namespace holdfast::web
