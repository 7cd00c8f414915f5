#include "app/denoise/pipeline.h"

#include <algorithm>

#include "api/runtime/computation.h"

namespace holdfast::denoise {
namespace {

// For the pixels of all the frames under way. Each takes twice its share on the device, and three times on the host.
constexpr std::size_t max_room_bytes = std::size_t{512} << 20;

}  // namespace

Piece rest_of(const Piece& piece, const Progress& progress) {
    const auto done = static_cast<std::uint32_t>(progress.rows.size() / piece.format.row_bytes());
    return {piece.format, {piece.rows.first + done, piece.rows.count - done}};
}

Pipeline::Pipeline(std::span<const Frame> frames, Progress from, Engine& engine, kernels::Gpu* gpu, unsigned threads)
    : frames_(frames),
      engine_(engine),
      gpu_(gpu),
      threads_(threads),
      room_bytes_(gpu != nullptr ? std::min(max_room_bytes, gpu->info().memory_bytes / 8) : max_room_bytes),
      written_(std::move(from)),
      next_to_load_(written_.frames) {}

Status Pipeline::note(Pending& pending, kernels::Outcome<void> outcome) {
    if (!outcome) pending.fault = outcome.error();
    return runtime::to_result(std::move(outcome));
}

Status Pipeline::load(Pending& pending) {
    auto image = read_image(*pending.frame);
    if (!image) return fail(image);
    pending.image = std::move(*image);
    return note(pending, pending.canvas->put(pending.image.pixels));
}

// The rows from before the canvas, and its first `rows`.
Result<std::vector<std::byte>> Pipeline::result_rows(Pending& pending, std::uint32_t rows) {
    std::vector<std::byte> pixels = pending.earlier_rows;
    if (rows == 0) return pixels;
    pixels.resize(pixels.size() + rows * pending.piece.format.row_bytes());
    return note(pending, pending.canvas->get(std::span(pixels).subspan(pending.earlier_rows.size()))).map([&] {
        return std::move(pixels);
    });
}

Status Pipeline::store(Pending& pending) {
    auto pixels = result_rows(pending, pending.piece.rows.count);
    if (!pixels) return fail(pixels);
    return write_image(pending.frame->out, strip_of(pending.image, pending.frame->piece.rows, std::move(*pixels)));
}

Status Pipeline::wait_for(Pending& pending) {
    if (pending.task.valid()) pending.status = pending.task.get();
    if (pending.fault) gpu_->set_fault(*pending.fault);
    return pending.status;
}

// A frame that could not be written stays, so that a checkpoint can still have its pixels.
Status Pipeline::retire_oldest() {
    Pending& pending = *storing_.front();
    if (Status stored = wait_for(pending); !stored) return stored;
    used_bytes_ -= pending.piece.format.bytes();
    spares_.emplace_back(pending.piece, std::move(pending.canvas));
    storing_.pop_front();
    ++written_.frames;
    return {};
}

Status Pipeline::start_loading() {
    auto pending = std::make_unique<Pending>();
    pending->frame = &frames_[next_to_load_];
    pending->piece = rest_of(pending->frame->piece, written_);
    std::erase_if(spares_, [&](const auto& spare) { return spare.first != pending->piece; });
    if (spares_.empty()) {
        auto canvas = runtime::to_result(engine_.make_canvas(pending->piece));
        if (!canvas) return fail(canvas);
        pending->canvas = std::move(*canvas);
    } else {
        pending->canvas = std::move(spares_.back().second);
        spares_.pop_back();
    }
    pending->earlier_rows = std::exchange(written_.rows, {});
    pending->task = std::async(std::launch::async, load, std::ref(*pending));
    used_bytes_ += pending->piece.format.bytes();
    loading_.push_back(std::move(pending));
    ++next_to_load_;
    return {};
}

// Encoding is the slower half, so it gets more threads. A frame that needs more than all the room goes alone.
Status Pipeline::feed() {
    Status fed;
    while (fed && storing_.size() > threads_) fed = retire_oldest();
    while (fed && next_to_load_ < frames_.size() && loading_.size() < threads_ / 2 + 2) {
        if (used_bytes_ == 0 || used_bytes_ + frames_[next_to_load_].piece.format.bytes() <= room_bytes_) {
            fed = start_loading();
        } else if (!storing_.empty()) {
            fed = retire_oldest();
        } else {
            break;
        }
    }
    return fed;
}

Result<Canvas*> Pipeline::current() {
    return feed().and_then([&] { return wait_for(*loading_.front()); }).map([&] {
        return loading_.front()->canvas.get();
    });
}

void Pipeline::finish_current() {
    Pending& pending = *storing_.emplace_back(std::move(loading_.front()));
    loading_.pop_front();
    pending.task = std::async(std::launch::async, store, std::ref(pending));
}

Status Pipeline::drain() {
    Status drained;
    while (drained && !storing_.empty()) drained = retire_oldest();
    return drained;
}

Result<Progress> Pipeline::progress(std::uint32_t rows_done) {
    // A failure to write is reported when the work goes on.
    const bool drained = drain().has_value();
    if (drained && loading_.empty()) return written_;
    Pending& pending = drained ? *loading_.front() : *storing_.front();
    auto rows = result_rows(pending, drained ? rows_done : pending.piece.rows.count - 1);
    if (!rows) {
        gpu_->set_fault(*pending.fault);
        return fail(rows);
    }
    return Progress{written_.frames, std::move(*rows)};
}

}  // namespace holdfast::denoise
