// The applications' files come back as they were written, and damage to them shows.
#include <algorithm>

#include "api/runtime/record.h"
#include "app/denoise/image.h"
#include "app/lucas/checkpoint.h"
#include "app/lucas/results.h"
#include "app/lucas/worktodo.h"
#include "app/pairsum/csv.h"
#include "app/pairsum/npy.h"
#include "tests/properties/property.h"

namespace holdfast::test {
namespace {

using pairsum::Interaction;
using pairsum::Point;

std::vector<Point> any_points() {
    std::vector<Point> points(1 + any_below(6));
    for (Point& point : points) point = {{any_finite(), any_finite(), any_finite()}, {any_finite(), any_finite()}};
    return points;
}

int any_place_in(const std::string& bytes) {
    return any_below(static_cast<int>(bytes.size()));
}

RC_GTEST_PROP(PointsProperty, NpyIsReadWholeOrNotAtAll, ()) {
    const std::vector<Point> points = any_points();
    const std::string bytes = pairsum::points_as_npy(points, Interaction::wave);
    RC_ASSERT(pairsum::read_npy(bytes, Interaction::wave).value() == points);
    RC_ASSERT(!pairsum::read_npy(bytes.substr(0, any_place_in(bytes)), Interaction::wave));
}

RC_GTEST_PROP(PointsProperty, CsvOfAnyCountryGivesTheSamePoints, ()) {
    const std::vector<Point> points = any_points();
    const char separator = ",;\t|"[any_below(4)];
    const char mark = separator != ',' && any_below(2) == 0 ? ',' : '.';
    const std::string line_end = std::array{"\n", "\r\n", "\r"}.at(any_below(3));
    std::string text = any_below(2) == 0 ? "x y z b im" + line_end : "";
    for (const auto& [place, weight] : points) {
        text += fmt::format("{} {} {} {} {}{}", place[0], place[1], place[2], weight[0], weight[1], line_end);
    }
    std::replace(text.begin(), text.end(), '.', mark);
    std::replace(text.begin(), text.end(), ' ', separator);
    RC_ASSERT(pairsum::read_csv(text, Interaction::wave, mark).value() == points);
    const auto untold = pairsum::read_csv(text, Interaction::wave);
    const bool never_guessed =
        untold ? *untold == points : untold.error().message.find("--decimal") != std::string::npos;
    RC_ASSERT(never_guessed);
}

RC_GTEST_PROP(RecordProperty, AnyChangedBitOrLostEndShows, ()) {
    const runtime::Record record{any_bytes(), static_cast<std::uint64_t>(any_below(1000)), any_bytes()};
    std::string bytes = seal(record);
    const runtime::Record read = runtime::unseal(bytes).value();
    RC_ASSERT(read.identity == record.identity && read.sequence == record.sequence && read.payload == record.payload);
    RC_ASSERT(!runtime::unseal(bytes.substr(0, any_place_in(bytes))));
    char& byte = bytes[any_place_in(bytes)];
    byte = static_cast<char>(byte ^ 1 << any_below(8));
    RC_ASSERT(!runtime::unseal(bytes));
}

RC_GTEST_PROP(PictureProperty, ComesBackAndAnyChangedBitShows, ()) {
    const auto size = [](int most) { return static_cast<std::uint32_t>(1 + any_below(most)); };
    denoise::Image image{{size(9), size(9), 2 * size(2) - 1, size(2)}};
    const auto noise = [](std::size_t count) {
        const auto values = *rc::gen::container<std::vector<std::uint8_t>>(count, rc::gen::arbitrary<std::uint8_t>());
        const auto bytes = std::as_bytes(std::span(values));
        return std::vector<std::byte>(bytes.begin(), bytes.end());
    };
    image.pixels = noise(image.format.bytes());
    if (any_below(2) == 0) image.alpha = noise(image.format.bytes() / image.format.channels);
    std::string bytes = encode_png(image).value();
    const denoise::Image read = denoise::decode_png(bytes, denoise::outline_png(bytes).value()).value();
    RC_ASSERT(read.format == image.format && read.pixels == image.pixels && read.alpha == image.alpha);
    char& byte = bytes[any_place_in(bytes)];
    byte = static_cast<char>(byte ^ 1 << any_below(8));
    RC_ASSERT(!denoise::outline_png(bytes));
}

RC_GTEST_PROP(LucasProperty, ProgressIsReadWholeOrNotAtAll, ()) {
    constexpr std::uint32_t exponent = 521;
    const auto residue = [] {
        return kernels::lucas::Number(kernels::lucas::Number(any_below(1 << 30)) << any_below(exponent - 30));
    };
    const auto checked = static_cast<std::uint64_t>(any_below(500));
    const kernels::lucas::Progress progress{
        {checked, residue(), residue(), residue()}, {checked + 7, residue(), residue(), residue()}, 4096, 2};
    const std::string bytes = lucas::encode_progress(progress);
    const auto read = lucas::decode_progress(bytes, exponent).value();
    RC_ASSERT(read.recent.value == progress.recent.value);
    RC_ASSERT(lucas::encode_progress(read) == bytes);
    RC_ASSERT(!lucas::decode_progress(bytes.substr(0, any_place_in(bytes)), exponent));
}

RC_GTEST_PROP(LucasProperty, NoOtherLineHidesAnAssignment, ()) {
    // A file's first bytes can say that all of it is UTF-16.
    const std::string text = "\n" + any_bytes() + "\nTest=" + any_bytes() + "\nPRP=1,2,9689,-1\nPRP=" + any_bytes();
    const lucas::Worktodo work = lucas::read_worktodo(text, {});
    const lucas::Task wanted{9689, lucas::Method::prp, 9689};
    RC_ASSERT(
        std::any_of(work.jobs.begin(), work.jobs.end(), [&](const lucas::Job& job) { return job.task == wanted; }));
}

RC_GTEST_PROP(LucasProperty, AResultIsReadWholeOrNotAtAll, ()) {
    const lucas::Task task{9689, lucas::Method::lucas_lehmer, static_cast<std::uint64_t>(1 + any_below(9000))};
    const lucas::Report report{{task},
                               {.res64 = *rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<std::uint64_t>())},
                               "2027-01-01 00:00:00"};
    const std::string line = as_json(report);
    const lucas::Report read = lucas::parse_report(line).value();
    RC_ASSERT(read.job.task == task && read.verdict.res64 == report.verdict.res64);
    RC_ASSERT(!lucas::parse_report(line.substr(0, any_place_in(line))));
}

}  // namespace
}  // namespace holdfast::test
