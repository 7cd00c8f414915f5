#include "app/denoise/work_units.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "api/base/plural.h"
#include "api/channel/job_plan.h"
#include "api/runtime/record.h"
#include "kernels/denoise/engine.h"

namespace holdfast::denoise {
namespace {

using kernels::denoise::row_step;

constexpr const char* unit_in = "in";
constexpr const char* unit_out = "out";
constexpr const char* manifest_file = "manifest.bin";

// A smaller unit would be over, even on a CPU, before it was worth starting.
constexpr double min_unit_weights = 2e7;
constexpr double max_strips = 10'000;
constexpr double max_unit_bytes = 1e9;
// A pipeline with one thread holds this many frames at most.
constexpr double frames_under_way = 4;

struct Share {
    std::uint32_t unit = 0;
    std::uint32_t file = 0;  // among the unit's results
    Format format;
};

// The manifest, which splitting leaves for joining, is a list of these. The submitter's files may be gone by then.
struct Output {
    std::string name;           // in the output folder; empty if the job is a single picture
    std::vector<Share> shares;  // from top to bottom
};

// A count, and then the items.
template <class List>
void append_list(std::string& bytes, const List& list) {
    runtime::append(bytes, static_cast<std::uint32_t>(list.size()));
    bytes += runtime::bytes_of<typename List::value_type>(list);
}

template <class List>
bool take_list(std::string_view& bytes, List& list) {
    std::uint32_t count = 0;
    if (!runtime::take(bytes, count) || count > bytes.size()) return false;
    list.resize(count);
    return runtime::take(bytes, std::span(list));
}

Status write_manifest(const Path& directory, const Settings& settings, const std::vector<Output>& outputs) {
    runtime::Record record{.identity = flags_for(settings)};
    for (const Output& output : outputs) {
        append_list(record.payload, output.name);
        append_list(record.payload, output.shares);
    }
    return write_file(directory / manifest_file, seal(record), Sync::yes);
}

// Fails if the job was split with other settings.
Result<std::vector<Output>> read_manifest(const Path& directory, const Settings& settings) {
    const Path file = directory / manifest_file;
    const auto bytes = read_file(file, runtime::largest_record_bytes);
    if (!bytes) return fail(bytes);
    const auto record = runtime::unseal(*bytes);
    if (!record) return fail("{} {}", to_utf8(file), record.error().message);
    if (record->identity != flags_for(settings)) {
        return fail("{} belongs to another job ({}), not to this one ({})", to_utf8(directory), record->identity,
                    flags_for(settings));
    }
    std::vector<Output> outputs;
    std::string_view rest = record->payload;
    do {
        Output& output = outputs.emplace_back();
        if (!take_list(rest, output.name) || !take_list(rest, output.shares) || output.shares.empty() ||
            Path(output.name).has_parent_path()) {
            return fail("{} is damaged", to_utf8(file));
        }
    } while (!rest.empty());
    return outputs;
}

std::string numbered(const Path& stem, std::size_t number) {
    return fmt::format("{}_{}.png", to_utf8(stem), number);
}

std::string unit_name(std::size_t index) {
    return fmt::format("part_{}", index + 1);
}

double weights_in(const Settings& settings, const Piece& piece) {
    return static_cast<double>(piece.format.width) * piece.rows.count * settings.search * settings.search;
}

// Groups frames, in order, into units of about `unit_weights` each, and writes the units' files.
class UnitPlanner {
public:
    UnitPlanner(const Settings& settings, Path directory, double unit_weights)
        : settings_(settings), directory_(std::move(directory)), unit_weights_(unit_weights) {}

    const JobPlan& plan() const { return plan_; }

    Result<std::vector<Share>> add_frame(const Frame& frame) {
        const double wished = std::round(weights_in(settings_, frame.piece) / unit_weights_);
        const auto strips = static_cast<std::uint32_t>(
            std::min({wished, max_strips, std::floor(1.0 * frame.piece.format.height / row_step)}));
        if (strips > 1) return add_strips(frame, strips);
        return add_whole(frame).map([](const Share& share) { return std::vector{share}; });
    }

private:
    Result<Share> add_whole(const Frame& frame) {
        const double weights = weights_in(settings_, frame.piece);
        if (!open_ || weights_ + weights / 2 > unit_weights_ || plan_.units.back().inputs.size() == max_unit_frames ||
            plan_.units.back().disk_bytes > max_unit_bytes) {
            begin_unit();
        }
        return read_png(frame).and_then([&](const std::string& png) { return add(png, frame.piece); });
    }

    Result<std::vector<Share>> add_strips(const Frame& frame, std::uint64_t strips) {
        const auto image = read_image(frame);
        if (!image) return fail(image);
        const std::uint32_t height = image->format.height;
        const auto edge = [&](std::uint64_t i) {
            return i == strips ? height : static_cast<std::uint32_t>(height / row_step * i / strips * row_step);
        };
        std::vector<Share> shares;
        for (std::uint64_t i = 0; i < strips; ++i) {
            const std::uint32_t first = edge(i);
            const std::uint32_t end = edge(i + 1);
            const std::uint32_t top = first - std::min(first, settings_.reach());
            const Image strip = strip_of(*image, {top, std::min(height, end + settings_.reach()) - top});
            const Piece piece{strip.format, {first - top, end - first}};
            begin_unit();
            const auto share = encode_png(strip).and_then([&](const std::string& png) { return add(png, piece); });
            if (!share) return fail(share);
            shares.push_back(*share);
            plan_.units.back().command_line += fmt::format(" --rows {} {}", piece.rows.first, piece.rows.count);
        }
        open_ = false;
        return shares;
    }

    void begin_unit() {
        plan_.units.push_back({.name = unit_name(plan_.units.size()), .disk_bytes = 50e6});
        open_ = true;
        weights_ = 0;
    }

    Result<Share> add(const std::string& png, const Piece& piece) {
        PlannedUnit& unit = plan_.units.back();
        const std::size_t number = unit.inputs.size();
        const std::string file = numbered(unit.name, number);
        if (const Status written = write_file(directory_ / file, png, Sync::yes); !written) return fail(written);

        const Format& format = piece.format;
        const auto bytes = static_cast<double>(format.bytes());
        const auto png_bytes = static_cast<double>(png.size());
        // Alpha, the rows' filter bytes, compression that gains nothing, and metadata as long as the whole input.
        const double result_bytes = 1.01 * (bytes + bytes / format.channels + format.height) + png_bytes + 4096;
        const double at_once = std::min(static_cast<double>(number + 1), frames_under_way);
        const auto carry_bytes = static_cast<double>(kernels::denoise::gpu_carry_bytes(settings_, piece));
        weights_ += weights_in(settings_, piece);
        unit.command_line = fmt::format("{} {} {} --frames {}", unit_in, unit_out, flags_for(settings_), number + 1);
        unit.fpops_estimate += weights_in(settings_, piece) * (5.0 * format.channels + 2.0 * settings_.block + 10);
        // Most of the constant is for a driver and its compiler.
        unit.memory_bytes = std::max(unit.memory_bytes, 400e6 + at_once * 5 * result_bytes);
        unit.gpu_memory_bytes = std::max(unit.gpu_memory_bytes, at_once * 2 * bytes + carry_bytes);
        unit.disk_bytes += png_bytes + result_bytes + (number == 0 ? 3 : 1) * bytes;  // checkpoints too
        unit.inputs.push_back({file, numbered(unit_in, number)});
        unit.outputs.push_back({numbered(unit_out, number), result_bytes});
        return Share{static_cast<std::uint32_t>(plan_.units.size() - 1),
                     static_cast<std::uint32_t>(number),
                     {format.width, piece.rows.count, format.channels, format.sample_bytes}};
    }

    Settings settings_;
    Path directory_;
    double unit_weights_;
    JobPlan plan_;
    bool open_ = false;   // the last unit may take more frames
    double weights_ = 0;  // in the last unit
};

Result<Frame> inspect_result(const Path& file, const Path& out, const Format& expected) {
    auto result = inspect_frame(file, out);
    if (!result || result->piece.format == expected) return result;
    return fail("the result {} belongs to another job: its size or depth is not this one's", to_utf8(file));
}

Result<std::vector<Frame>> inspect_results(const Output& output, const Path& directory, const Path& out) {
    std::vector<Frame> results;
    for (const Share& share : output.shares) {
        const Path file = directory / job_results_directory / unit_name(share.unit) / numbered(unit_out, share.file);
        auto result = inspect_result(file, out, share.format);
        if (!result) return fail(result);
        results.push_back(std::move(*result));
    }
    return results;
}

Status assemble(std::span<const Frame> results) {
    const Path& out = results.front().out;
    if (results.size() == 1) {
        return read_png(results.front()).and_then([&](const auto& png) { return write_file(out, png, Sync::yes); });
    }
    auto whole = read_image(results.front());
    if (!whole) return fail(whole);
    for (const Frame& result : results.subspan(1)) {
        const auto strip = read_image(result);
        if (!strip) return fail(strip);
        if (strip->alpha.empty() != whole->alpha.empty()) {
            return fail("the result {} belongs to another job: it and the first differ in alpha", to_utf8(result.in));
        }
        whole->format.height += strip->format.height;
        whole->pixels.insert(whole->pixels.end(), strip->pixels.begin(), strip->pixels.end());
        whole->alpha.insert(whole->alpha.end(), strip->alpha.begin(), strip->alpha.end());
    }
    return write_image(out, *whole);
}

Result<Image> read_result(const Frame& frame, const Path& directory) {
    Format expected = frame.piece.format;
    expected.height = frame.piece.rows.count;
    return inspect_result(directory / frame.out.filename(), frame.out, expected).and_then(read_image);
}

int sample_at(const Image& image, std::size_t offset) {
    const int low = std::to_integer<int>(image.pixels[offset]);
    return image.format.sample_bytes == 1 ? low : low + 256 * std::to_integer<int>(image.pixels[offset + 1]);
}

Status compare_frame(const Frame& frame, const Path& one, const Path& other) {
    const auto first = read_result(frame, one);
    if (!first) return fail(first);
    const auto second = read_result(frame, other);
    if (!second) return fail(second);
    const std::string name = to_utf8(frame.out.filename());
    if (first->alpha != second->alpha) return fail("the results differ in the alpha of {}", name);
    for (std::size_t offset = 0; offset < first->pixels.size(); offset += first->format.sample_bytes) {
        const int levels = std::abs(sample_at(*first, offset) - sample_at(*second, offset));
        if (levels <= 1) continue;
        return fail("the results differ by {} levels in row {} of {}", levels, offset / first->format.row_bytes(),
                    name);
    }
    return {};
}

}  // namespace

Result<std::vector<Frame>> find_frames(const Job& job, const Unit& unit, const runtime::Resolve& resolve) {
    std::vector<Frame> frames;
    for (std::uint32_t i = 0; i < unit.frames; ++i) {
        const auto found = find_frames({numbered(job.in, i), numbered(job.out, i), job.settings}, resolve);
        if (!found) return fail(found);
        Frame& frame = frames.emplace_back(found->front());
        const Rows rows = unit.rows.value_or(frame.piece.rows);
        if (rows.count == 0 || std::uint64_t{rows.first} + rows.count > frame.piece.format.height) {
            return fail("--rows {} {} does not fit {}, which has {} rows", rows.first, rows.count, to_utf8(frame.in),
                        frame.piece.format.height);
        }
        frame.piece.rows = rows;
    }
    return frames;
}

Status split(const Job& job, const Path& directory, std::uint64_t wished_units) {
    const auto frames = find_frames(job, [](const Path& name) { return name; });
    if (!frames) return fail(frames);
    if (Status made = make_directories(directory); !made) return made;
    double weights = 0;
    for (const Frame& frame : *frames) weights += weights_in(job.settings, frame.piece);
    UnitPlanner planner(job.settings, directory,
                        std::max(weights / static_cast<double>(wished_units), min_unit_weights));

    std::vector<Output> outputs;
    for (const Frame& frame : *frames) {
        auto shares = planner.add_frame(frame);
        if (!shares) return fail(shares);
        outputs.push_back({frame.out == job.out ? "" : to_utf8(frame.out.filename()), std::move(*shares)});
    }
    return write_manifest(directory, job.settings, outputs).and_then([&] {
        return write_file(directory / job_plan_file, write_job_plan(planner.plan()), Sync::yes);
    });
}

Result<std::string> join(const Job& job, const Path& directory) {
    const auto outputs = read_manifest(directory, job.settings);
    if (!outputs) return fail(outputs);
    const bool folder = !outputs->front().name.empty();
    if (const Status made = folder ? make_directories(job.out) : Status(); !made) return fail(made);

    std::vector<std::vector<Frame>> all_results;
    for (const Output& output : *outputs) {
        const Path out = folder ? job.out / output.name : job.out;
        auto results = check_output(out, out).and_then([&] { return inspect_results(output, directory, out); });
        if (!results) return fail(results);
        all_results.push_back(std::move(*results));
    }
    for (const std::vector<Frame>& results : all_results) {
        if (const Status written = assemble(results); !written) return fail(written);
    }
    if (!folder) return fmt::format("Wrote {}.", to_utf8(job.out));
    return fmt::format("Wrote {} to {}.", counted(outputs->size(), "frame"), to_utf8(job.out));
}

Status compare(const Job& job, const Unit& unit, const Path& one, const Path& other) {
    const auto frames = find_frames(job, unit, [](const Path& name) { return name; });
    if (!frames) return fail(frames);
    for (const Frame& frame : *frames) {
        if (Status same = compare_frame(frame, one, other); !same) return same;
    }
    return {};
}

}  // namespace holdfast::denoise
