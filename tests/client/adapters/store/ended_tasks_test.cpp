#include <gmock/gmock.h>

#include "client/adapters/store/store.h"
#include "tests/support/places.h"

namespace holdfast::test {
namespace {

using testing::ElementsAre;

class History : public testing::Test {
protected:
    void add(std::vector<EndedTask> tasks) {
        ASSERT_TRUE(store->commit({}, {.ended_tasks = std::move(tasks)}, Survives::a_kill, {}));
    }
    std::vector<std::string> names(const EndedFilter& filter) {
        const EndedPage page = store->ended_tasks(filter).value();
        std::vector<std::string> found;
        found.reserve(page.tasks.size());
        for (const EndedTask& task : page.tasks) found.push_back(task.name);
        return found;
    }

    TempDir directory;
    std::unique_ptr<Store> store = open_store(directory / ".").value();
};

TEST_F(History, FilterSortAndPage) {
    add({{.name = "B%", .device = "card"},
         {.name = "a", .state = ReportState::aborted},
         {.name = "b2", .exit_status = 1}});
    EXPECT_THAT(names({}), ElementsAre("b2", "a", "B%"));
    EXPECT_THAT(names({.search = "b%"}), ElementsAre("B%"));
    EXPECT_THAT(names({.device = "card"}), ElementsAre("B%"));
    EXPECT_THAT(names({.fate = Fate::failed}), ElementsAre("b2"));
    EXPECT_THAT(names({.order = EndedFilter::Order::name, .descending = false, .offset = 1, .most = 1}),
                ElementsAre("a"));
}

TEST_F(History, AFailedUploadReplacesTheSuccess) {
    add({{.name = "a"}});
    add({{.name = "a", .state = ReportState::upload_failed, .cause = "refused"}});
    const EndedPage page = store->ended_tasks({}).value();
    ASSERT_EQ(page.total, 1);
    EXPECT_EQ(page.tasks[0].cause, "refused");
}

TEST_F(History, ManySuccessesPushOutNoFailureAndARestartNothing) {
    add({{.name = "bad", .exit_status = 1, .stderr_tail = std::string("a\0\xff", 3)}});
    std::vector<EndedTask> many(1200);
    for (std::size_t i = 0; i < many.size(); ++i) many[i].name = std::to_string(i);
    add(many);
    store.reset();
    store = open_store(directory / ".").value();
    EXPECT_EQ(store->ended_tasks({})->total, 1001);
    EXPECT_EQ(store->ended_tasks({.fate = Fate::failed})->tasks.at(0).stderr_tail, std::string("a\0\xff", 3));
}

}  // namespace
}  // namespace holdfast::test
