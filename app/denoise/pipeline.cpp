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

Status Pipeline::note(Slot& slot, kernels::Outcome<void> outcome) {
    if (!outcome) slot.fault = outcome.error();
    return runtime::to_result(std::move(outcome));
}

Status Pipeline::load(Slot& slot) {
    auto image = read_image(*slot.frame);
    if (!image) return fail(image);
    slot.image = std::move(*image);
    return note(slot, slot.canvas->put(slot.image.pixels));
}

// The rows from before the canvas, and its first `rows`.
Result<std::vector<std::byte>> Pipeline::result_rows(Slot& slot, std::uint32_t rows) {
    std::vector<std::byte> pixels = slot.earlier_rows;
    if (rows == 0) return pixels;
    pixels.resize(pixels.size() + rows * slot.piece.format.row_bytes());
    return note(slot, slot.canvas->get(std::span(pixels).subspan(slot.earlier_rows.size()))).map([&] {
        return std::move(pixels);
    });
}

Status Pipeline::store(Slot& slot) {
    auto pixels = result_rows(slot, slot.piece.rows.count);
    if (!pixels) return fail(pixels);
    return write_image(slot.frame->out, strip_of(slot.image, slot.frame->piece.rows, std::move(*pixels)));
}

Status Pipeline::wait_for(Slot& slot) {
    if (slot.task.valid()) slot.status = slot.task.get();
    if (slot.fault) gpu_->set_fault(*slot.fault);
    return slot.status;
}

// A frame that could not be written stays, so that a checkpoint can still have its pixels.
Status Pipeline::retire_oldest() {
    Slot& slot = *storing_.front();
    if (Status stored = wait_for(slot); !stored) return stored;
    used_bytes_ -= slot.piece.format.bytes();
    spares_.emplace_back(slot.piece, std::move(slot.canvas));
    storing_.pop_front();
    ++written_.frames;
    return {};
}

Status Pipeline::start_loading() {
    auto slot = std::make_unique<Slot>();
    slot->frame = &frames_[next_to_load_];
    slot->piece = rest_of(slot->frame->piece, written_);
    std::erase_if(spares_, [&](const auto& spare) { return spare.first != slot->piece; });
    if (spares_.empty()) {
        auto canvas = runtime::to_result(engine_.make_canvas(slot->piece));
        if (!canvas) return fail(canvas);
        slot->canvas = std::move(*canvas);
    } else {
        slot->canvas = std::move(spares_.back().second);
        spares_.pop_back();
    }
    slot->earlier_rows = std::exchange(written_.rows, {});
    slot->task = std::async(std::launch::async, load, std::ref(*slot));
    used_bytes_ += slot->piece.format.bytes();
    loading_.push_back(std::move(slot));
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

void Pipeline::pass_on() {
    Slot& slot = *storing_.emplace_back(std::move(loading_.front()));
    loading_.pop_front();
    slot.task = std::async(std::launch::async, store, std::ref(slot));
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
    Slot& slot = drained ? *loading_.front() : *storing_.front();
    auto rows = result_rows(slot, drained ? rows_done : slot.piece.rows.count - 1);
    if (!rows) {
        gpu_->set_fault(*slot.fault);
        return fail(rows);
    }
    return Progress{written_.frames, std::move(*rows)};
}

}  // namespace holdfast::denoise
