// Seeded RapidCheck properties, and text that is hard on parsers and writers.
#pragma once

#include <gtest/gtest.h>
#include <rapidcheck.h>
#include <rapidcheck/gtest.h>

#include <string>

namespace holdfast::test {

// These pick a value, and so work only inside a property.
std::string any_bytes();  // markup, quotes, line ends, control characters, NUL, and bytes that are not UTF-8
std::string any_text();   // the same without control characters, and without space at its ends; never empty
int any_below(int end);
double any_finite();  // of any magnitude

}  // namespace holdfast::test
