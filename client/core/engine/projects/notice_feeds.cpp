#include "client/core/engine/projects/notice_feeds.h"

#include <algorithm>

#include "client/core/policy/work_fetch/rpc_backoff.h"

namespace holdfast {

void NoticeFeeds::follow_state() {
    std::set<std::string_view> wanted;
    const auto want = [&](const std::vector<Feed>& feeds, const std::string& owner) {
        for (const Feed& feed : feeds) {
            Poll& poll = polls_[feed.url];
            poll.owner = owner;
            poll.interval = feed.interval;
            wanted.insert(feed.url);
        }
    };
    const State& state = state_.all();
    for (const auto& [id, project] : state.projects) {
        if (!state.client.manager.no_project_notices) want(project.feeds, project.title());
    }
    want(state.client.manager.feeds, state.client.manager.name);
    if (std::erase_if(polls_, [&](const auto& entry) { return !wanted.contains(entry.first); }) == 0) return;
    log_.notices().withdraw(
        [&](const Notice& notice) { return !notice.feed.empty() && !wanted.contains(notice.feed); });
}

void NoticeFeeds::step(NextWake& next_wake) {
    follow_state();
    if (snapshot_().network_stopped) return;
    for (auto& [url, poll] : polls_) {
        if (poll.under_way || !next_wake.is_due(poll.next, clock_.now().mono)) continue;
        poll.under_way = true;
        web_rpc_.fetch_feed(url,
                            [this, feed = url](Result<std::vector<Notice>> items) { fetched(feed, std::move(items)); });
    }
}

void NoticeFeeds::fetched(const std::string& url, Result<std::vector<Notice>> items) {
    clock_.replan_now();
    const auto found = polls_.find(url);
    if (found == polls_.end()) return;
    Poll& poll = found->second;
    const Now now = clock_.now();
    poll.under_way = false;
    if (!items) {
        poll.next = now.mono + std::min(poll.interval, 10 * contact_backoff(++poll.failures, random_.uniform()));
        if (poll.failures == 1)
            log_.write(fmt::format("Could not get {}'s notices: {}", poll.owner, items.error().message));
        return;
    }
    poll.failures = 0;
    poll.next = now.mono + poll.interval;
    std::erase_if(*items, [&](const Notice& item) {
        return item.published != WallTime() && now.wall - item.published > 30 * 24h;
    });
    log_.notices().withdraw([&](const Notice& notice) {
        const auto is_same = [&](const Notice& item) { return item.guid == notice.guid && item.text == notice.text; };
        return notice.feed == url && std::ranges::none_of(*items, is_same);
    });
    // Feeds put the newest first.
    std::ranges::reverse(*items);
    for (Notice& item : *items) {
        item.project = poll.owner;
        item.feed = url;
        item.arrived = now.wall;
        if (item.published == WallTime()) item.published = now.wall;
        log_.notices().post(std::move(item));
    }
}

}  // namespace holdfast
