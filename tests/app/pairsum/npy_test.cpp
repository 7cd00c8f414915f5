#include "app/pairsum/npy.h"

#include <gmock/gmock.h>

#include <cmath>

#include "api/runtime/record.h"

namespace holdfast::pairsum {
namespace {

using namespace std::string_literals;
using testing::HasSubstr;

template <class Real>
std::string npy(const std::string& type, const std::string& order, const std::string& shape,
                const std::vector<Real>& values) {
    const std::string header = "{'descr': '" + type + "', 'fortran_order': " + order + ", 'shape': " + shape + ", }\n";
    std::string bytes = "\x93NUMPY\x01\0"s + static_cast<char>(header.size()) + '\0' + header;
    for (const Real value : values) {
        runtime::append(bytes, value);
        if (type[0] == '>') std::reverse(bytes.end() - sizeof value, bytes.end());
    }
    return bytes;
}

std::string npy_complaint(const std::string& bytes) {
    const auto points = read_npy(bytes, Interaction::distance);
    return points ? "accepted" : points.error().message;
}

TEST(Npy, ReadsBothTypesAndOrders) {
    const std::vector<Point> expected{{{1, 2, 3}, {4, 0}}, {{5, 6, 7}, {8, 0}}};
    std::string version_2 = npy<float>("<f4", "False", "(2,4)", {1, 2, 3, 4, 5, 6, 7, 8}).insert(10, 2, '\0');
    version_2[6] = 2;
    for (const std::string& bytes : {npy<float>("<f4", "False", "(2, 4)", {1, 2, 3, 4, 5, 6, 7, 8}),
                                     npy<double>("<f8", "True", "(2, 4)", {1, 5, 2, 6, 3, 7, 4, 8}),
                                     npy<double>(">f8", "False", "(2L, 4L)", {1, 2, 3, 4, 5, 6, 7, 8}), version_2}) {
        EXPECT_TRUE(read_npy(bytes, Interaction::distance).value() == expected);
    }
}

TEST(Npy, SaysWhatIsWrong) {
    EXPECT_THAT(npy_complaint(npy<int>("<i4", "False", "(1, 4)", {1, 2, 3, 4})), HasSubstr("type is <i4"));
    EXPECT_THAT(npy_complaint(npy<float>("<f4", "False", "(4,)", {1, 2, 3, 4})), HasSubstr("one row for each point"));
    EXPECT_THAT(npy_complaint(npy<float>("<f4", "False", "(4, 1)", {1, 2, 3, 4})), HasSubstr("transposing"));
    EXPECT_THAT(npy_complaint(npy<float>("<f4", "False", "(1, 4)", {1, NAN, 3, 4})), HasSubstr("row 1: y is nan"));
    EXPECT_THAT(npy_complaint(npy<float>("<f4", "False", "(4611686018427387904, 4)", {})), HasSubstr("cut off"));
    const std::string sound = npy<float>("<f4", "False", "(1, 4)", {1, 2, 3, 4});
    for (std::size_t size = 0; size < sound.size(); ++size) EXPECT_NE(npy_complaint(sound.substr(0, size)), "accepted");
}

TEST(Npy, PointsSurviveBeingWritten) {
    for (const double x : {0.5, 0.1, 1e300}) {
        const std::vector<Point> points{{{x, 2, 3}, {4, 5}}};
        EXPECT_TRUE(read_npy(points_as_npy(points, Interaction::wave), Interaction::wave).value() == points) << x;
    }
}

TEST(Npy, ResultsHaveNumPysLayout) {
    const std::string header = "{'descr': '<c8', 'fortran_order': False, 'shape': (1,), }";
    EXPECT_EQ(results_as_npy(std::array{1.0F, -2.0F}, 2),
              "\x93NUMPY\x01\0v\0"s + header + std::string(117 - header.size(), ' ') + "\n\0\0\x80\x3f\0\0\0\xc0"s);
}

}  // namespace
}  // namespace holdfast::pairsum
