// A scheduler reply, in the layout that the stock client reads.
#pragma once

#include <set>
#include <string>
#include <string_view>

#include "client/programs/local_project/assign_work.h"
#include "xml/writer.h"

namespace holdfast::local {

// A reply that holds only a message, and asks for a pause.
std::string refusal(const Identity& identity, std::string_view message, Seconds pause);

struct Offer {
    const OpenJob& open;
    const Task& task;
    const Build& build;
    const std::vector<Input>& inputs;
    const Processor& processor;
    const std::vector<std::string>& environment;
};

class ReplyWriter {
public:
    ReplyWriter(const Identity& identity, std::string platform);

    void give_key(std::string_view public_key) { out_.lines("code_sign_key", public_key); }
    void name_host(std::int64_t id) { out_.integer("hostid", id); }
    void acknowledge(std::string_view task) { name_task("result_ack", task); }
    void abort(std::string_view task) { name_task("result_abort", task); }
    void offer(const Offer& offer);
    std::string take() { return out_.take(); }

private:
    bool is_new(std::string what) { return written_.insert(std::move(what)).second; }
    void name_task(std::string_view order, std::string_view task);
    void write_version(const Offer& offer);
    void write_workunit(const Offer& offer);
    void write_result(const Offer& offer);
    void write_version_key(const Offer& offer);

    std::string platform_;
    std::string files_url_;
    xml::Writer out_;
    std::set<std::string> written_;
};

}  // namespace holdfast::local
