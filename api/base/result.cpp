#include "api/base/result.h"

#include <system_error>

namespace holdfast {

Failure fail_system(int code, const std::string& what) {
    return Failure(Error{what + ": " + std::generic_category().message(code), code});
}

}  // namespace holdfast
