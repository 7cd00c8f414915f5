// Captures and settings files, for the tests of the formats.
#pragma once

#include <gtest/gtest.h>

#include "tests/support/places.h"

namespace holdfast {

inline std::string capture(const std::string& name) {
    return test::slurp(test::data_file("server/" + name));
}

inline std::string replaced(std::string text, std::string_view from, std::string_view to) {
    return text.replace(text.find(from), from.size(), to);
}

inline std::string sample(const std::string& name) {
    return test::slurp(test::data_file("settings/" + name));
}

}  // namespace holdfast
