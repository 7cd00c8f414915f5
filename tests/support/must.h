// For steps that a test or a benchmark takes for granted.
#pragma once

#include <stdexcept>
#include <tl/expected.hpp>
#include <type_traits>

namespace holdfast {

template <class T, class Error>
T must(tl::expected<T, Error> result) {
    if (!result) throw std::runtime_error(result.error().message);
    if constexpr (!std::is_void_v<T>) return std::move(*result);
}

}  // namespace holdfast
