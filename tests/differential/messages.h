// A message as a list of its elements, and the differences between two of them.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

namespace holdfast::test {

// Values by path. A repeated element is told apart by its name or address: "results/result[a_0]/state".
using Elements = std::map<std::string, std::string>;

Elements elements_of(std::string_view message);
std::string without_labels(std::string_view path);  // "results/result/state"

struct Difference {
    enum class Kind { missing, extra, value };

    Kind kind = Kind::value;
    std::string path;
    std::string stock;
    std::string ours;
};

// An element that only one has is named alone, without its children.
std::vector<Difference> differences(const Elements& stock, const Elements& ours);

// Whether one of the names ends the path. A name may have parents, as in "project/name".
bool is_among(std::string_view path, const std::set<std::string>& names);

}  // namespace holdfast::test
