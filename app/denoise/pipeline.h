// Feeds frames to an engine. While it works on one, other threads decode the next ones and copy them in, and copy
// out, encode and write the earlier ones.
#pragma once

#include <deque>
#include <future>

#include "app/denoise/frame.h"
#include "kernels/denoise/engine.h"

namespace holdfast::denoise {

using kernels::denoise::Canvas;
using kernels::denoise::Engine;

// How far a job has come, in terms that hold on any back end.
struct Progress {
    std::uint64_t frames = 0;     // whose files are safely written
    std::vector<std::byte> rows;  // the first rows of the next one's result, but never all of them
};

// What is left of a piece once the rows of `progress` are done.
Piece rest_of(const Piece& piece, const Progress& progress);

class Pipeline {
public:
    // A fault that another thread meets is recorded in `gpu`, which may be null.
    Pipeline(std::span<const Frame> frames, Progress from, Engine& engine, kernels::Gpu* gpu, unsigned threads);

    // The canvas of the frame whose turn it is, once its pixels are there.
    Result<Canvas*> current();

    // Says that the current frame's steps are done.
    void finish_current();

    // Waits until every finished frame is written.
    Status drain();

    // Drains first. `rows_done` counts on the current canvas.
    Result<Progress> progress(std::uint32_t rows_done);

private:
    struct Pending {
        const Frame* frame = nullptr;
        Piece piece;
        std::unique_ptr<Canvas> canvas;
        std::vector<std::byte> earlier_rows;
        Image image;
        std::optional<kernels::Fault> fault;
        Status status;
        std::future<Status> task;  // last, so that it is waited for before the rest goes
    };
    using Queue = std::deque<std::unique_ptr<Pending>>;

    static Status load(Pending& pending);
    static Status store(Pending& pending);
    static Status note(Pending& pending, kernels::Outcome<void> outcome);
    static Result<std::vector<std::byte>> result_rows(Pending& pending, std::uint32_t rows);

    Status wait_for(Pending& pending);
    Status retire_oldest();
    Status feed();
    Status start_loading();

    std::span<const Frame> frames_;
    Engine& engine_;
    kernels::Gpu* gpu_;
    unsigned threads_;
    std::size_t room_bytes_;
    std::size_t used_bytes_ = 0;
    Progress written_;  // its rows move to their frame's Pending
    std::size_t next_to_load_;
    std::vector<std::pair<Piece, std::unique_ptr<Canvas>>> spares_;
    Queue loading_;
    Queue storing_;
};

}  // namespace holdfast::denoise
