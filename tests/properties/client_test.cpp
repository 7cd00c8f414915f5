// What one side writes, the other reads as it was meant, whatever the text in it.
#include "api/base/text.h"
#include "api/channel/init_data.h"
#include "api/channel/job_plan.h"
#include "client/adapters/devices/probe_protocol.h"
#include "client/adapters/store/cells.h"
#include "client/formats/protocol/account_manager.h"
#include "client/formats/protocol/scheduler.h"
#include "client/formats/settings/reader.h"
#include "client/formats/settings/writer.h"
#include "client/formats/settings/xml_edit.h"
#include "client/io/http/json.h"
#include "client/programs/local_project/request.h"
#include "tests/properties/property.h"
#include "xml/reader.h"

namespace holdfast::test {
namespace {

// Writes some elements, and gives their shape as "a(b=1 c=2 ) ".
std::string write_any_elements(xml::Writer& out, int depth) {
    std::string shape;
    for (int count = 1 + any_below(3); count > 0; --count) {
        const std::string name(1, static_cast<char>('a' + any_below(3)));
        if (depth > 0 && any_below(2) == 0) {
            out.open(name);
            shape += name + "(" + write_any_elements(out, depth - 1) + ") ";
            out.close();
        } else {
            const std::string text = any_text();
            out.text(name, text);
            shape += fmt::format("{}={} ", name, text);
        }
    }
    return shape;
}

std::string shape_of(xml::Element parent) {
    std::string shape;
    for (const xml::Element child : parent.children()) {
        shape +=
            fmt::format("{}{} ", child.name(), child.first_child() ? "(" + shape_of(child) + ")" : "=" + child.text());
    }
    return shape;
}

RC_GTEST_PROP(XmlProperty, ATreeComesBack, ()) {
    xml::Writer out;
    const std::string shape = write_any_elements(out, 3);
    const auto document = xml::Document::parse(out.take()).value();
    RC_ASSERT(document.repairs().empty());
    RC_ASSERT(shape_of(document.top()) == shape);
}

RC_GTEST_PROP(SchedulerProperty, AReplyIsReadWholeOrNotAtAll, ()) {
    const std::string name = any_text();
    const std::string command_line = any_text();
    xml::Writer out;
    out.open("scheduler_reply");
    out.open("workunit");
    out.text("name", name);
    out.text("command_line", command_line);
    out.close();
    out.open("result");
    out.text("name", name);
    out.text("wu_name", name);
    out.integer("report_deadline", 1 + any_below(2'000'000'000));
    const std::string bytes = out.take();

    const SchedulerReply reply = read_scheduler_reply(bytes, {}).value();
    RC_ASSERT(reply.tasks.size() == 1U);
    RC_ASSERT(reply.tasks[0].spec.name == name);
    RC_ASSERT(reply.tasks[0].spec.command_line == command_line);
    RC_ASSERT(!read_scheduler_reply(bytes.substr(0, any_below(static_cast<int>(bytes.size()) - 1)), {}));
}

RC_GTEST_PROP(SchedulerProperty, NoOutputOfATaskChangesTheRequestAroundIt, ()) {
    SchedulerRequest request{.project = {.authenticator = any_text()}, .versions = {{}}, .held = {{any_text()}}};
    for (int status = 1; status <= 2; ++status) {
        request.reported.push_back(
            {.name = any_text(), .outcome = {ReportState::compute_error, status, any_bytes(), any_bytes()}});
    }
    const local::Request read = local::read_request(write_scheduler_request(request)).value();
    RC_ASSERT(read.held.size() == 1U && read.held.contains(request.held[0].name));
    RC_ASSERT(read.reports.size() == 2U);
    RC_ASSERT(read.reports[0].task == request.reported[0].name);
    RC_ASSERT(read.reports[1].task == request.reported[1].name);
    RC_ASSERT(read.reports[1].error.starts_with("exit status 2"));
}

RC_GTEST_PROP(ManagerProperty, ItsFilesComeBack, ()) {
    const AccountManagerInfo manager{.url = "https://manager.test/",
                                     .name = any_text(),
                                     .login = any_text(),
                                     .password_hash = any_text(),
                                     .user_name = any_text(),
                                     .dynamic = any_below(2) == 0};
    const AccountManagerInfo read = read_manager_files(write_manager_files(manager)).value();
    RC_ASSERT(read.name == manager.name);
    RC_ASSERT(read.login == manager.login);
    RC_ASSERT(read.password_hash == manager.password_hash);
    RC_ASSERT(read.user_name == manager.user_name);
    RC_ASSERT(read.dynamic == manager.dynamic);
}

RC_GTEST_PROP(SettingsProperty, OptionsComeBackFromAManager, ()) {
    Options options;
    options.ncpus = any_below(1000) - 1;
    options.use_all_gpus = any_below(2) == 0;
    options.start_delay = any_below(100'000) / 8.0;
    options.device_name = any_text();
    options.exclusive_apps = {any_text(), any_text()};
    options.proxy.http_user_passwd = any_text();
    options.exclusions = {{.project_url = any_text(), .app = any_text()}};
    xml::Writer out;
    out.open("cc_config");
    out.open("options");
    write_options(out, options);
    Options read;
    const std::string values =
        join({options.device_name, options.exclusive_apps[0], options.exclusive_apps[1], options.proxy.http_user_passwd,
              options.exclusions[0].project_url, options.exclusions[0].app},
             " ");
    RC_ASSERT(read_cc_config(out.take(), read).problems.empty() == (valid_utf8(values) == values));
    RC_ASSERT(read == options);
}

RC_GTEST_PROP(SettingsProperty, AnEditChangesOneValueOnly, ()) {
    const std::string before = "<cc_config> <!-- mine -->\n<options><ncpus>3</ncpus>\r\n</options></cc_config>";
    const auto edited = [](const std::string& text, const std::string& value) {
        return settings::with_value(text, {{"cc_config"}, {"options"}}, "device_name", value).value();
    };
    const std::string name = any_text();
    const std::string after = edited(edited(before, any_text()), name);
    RC_ASSERT(after == edited(before, name));
    RC_ASSERT(contains(after, "<!-- mine -->"));
    Options read;
    RC_ASSERT(read_cc_config(after, read).problems.empty() == (valid_utf8(name) == name));
    RC_ASSERT(read.ncpus == 3 && read.device_name == name);
}

RC_GTEST_PROP(SlotProperty, NoTextOfAProjectChangesTheCard, ()) {
    InitData data;
    data.device = {.gpu_type = any_text(), .gpu_device_num = any_below(8), .gpu_uuid = any_text()};
    data.user_name = any_bytes();
    data.result_name = any_bytes();
    data.project_preferences = any_bytes();
    const auto read = read_assigned_device(write_init_data(data));
    RC_ASSERT(read.has_value());
    RC_ASSERT(*read == data.device);
}

RC_GTEST_PROP(SlotProperty, APlanIsReadWholeOrNotAtAll, ()) {
    const JobPlan plan{{{.name = "u",
                         .command_line = any_text(),
                         .fpops_estimate = any_below(1'000'000) / 4.0,
                         .inputs = {{"a", "b"}}}}};
    const std::string text = write_job_plan(plan);
    RC_ASSERT(write_job_plan(read_job_plan(text).value()) == text);
    RC_ASSERT(!read_job_plan(text.substr(0, any_below(static_cast<int>(text.size()) - 1))));
}

class OneCell final : public Cells {
public:
    OneCell(bool fills, std::string& text) : Cells(fills, {}), text_(text) {}
    void cell(const char*, std::int64_t&) override { damaged = true; }
    void cell(const char*, double&) override { damaged = true; }
    void cell(const char*, std::string& value) override { (loading ? value : text_) = loading ? text_ : value; }

private:
    std::string& text_;
};

RC_GTEST_PROP(StoreProperty, APackedListComesBackExactly, ()) {
    using Item = std::pair<std::string, double>;
    const auto describe = [](Cells& cells, Item& item) {
        cells("text", item.first);
        cells("number", item.second);
    };
    std::vector<Item> items(any_below(5));
    for (Item& item : items) item = {any_bytes(), any_finite()};
    std::string text;
    OneCell(false, text).list("list", items, describe);
    std::vector<Item> read;
    OneCell reader(true, text);
    reader.list("list", read, describe);
    RC_ASSERT(!reader.damaged && read == items);
}

RC_GTEST_PROP(ProbeProperty, ADriversTextStaysInItsField, ()) {
    device::Record record{"card", {{"name", any_bytes()}}};
    const double number = any_finite();
    record.set("size", number);
    const std::string line = record.line();
    const device::Record read = device::Record::parse(line);
    RC_ASSERT(line.find('\n') == line.size() - 1);
    RC_ASSERT(read.kind == "card" && read.fields.size() == 2U && read.number("size") == number);
}

RC_GTEST_PROP(JsonProperty, AnyBytesGiveValidJson, ()) {
    const std::string text = any_bytes();
    const auto read = http::Json::parse(http::Json::object({{"text", text}, {"after", true}}).dump());
    RC_ASSERT(read.has_value());
    RC_ASSERT((*read)["text"].text() == valid_utf8(text));
}

}  // namespace
}  // namespace holdfast::test
