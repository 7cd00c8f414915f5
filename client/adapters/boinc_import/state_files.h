// The stock client's state files in a directory, written and removed so that no crash leaves a stale set in force.
#pragma once

#include "api/os/directory.h"
#include "client/formats/boinc_state/placeholder_state.h"

namespace holdfast {

inline constexpr unsigned secret_mode = 0600;

// While one of these is in a directory, `holdfast migrate` has not finished with it.
inline constexpr const char* incoming_name = "migration.incoming";
inline constexpr const char* outgoing_name = "migration.outgoing";

// Refuses a symlink as the last part. A file that is not there is empty.
Result<std::string> read_plain_file(const Path& path, std::size_t max_bytes = std::size_t{1} << 30);

// The stock client's names for its files start and end so.
bool is_named_like(std::string_view name, std::string_view prefix, std::string_view suffix);

struct FoundFiles {
    StockFiles files;
    std::string state_name;  // of the file that the stock client would read; empty if there is none

    bool fell_back() const { return state_name == stock_previous_state_name; }

    // It is the placeholder, or what the stock client has made of it, and so says nothing of the projects that we had.
    bool stems_from_placeholder() const { return holdfast::stems_from_placeholder(files.state); }
};

Result<FoundFiles> find_stock_files(const Path& directory);

// Copies all that is there, whole or not, in place of the folder's contents.
Status back_up_stock_files(const Path& directory, const Path& folder);

// Leaves the stock client a placeholder with none of our projects and the network off, so that it has nothing to tell a
// server, even through an account manager, and leaves so many slots alone. The files go into `folder`, if one is given.
Status withdraw_stock_files(const Path& directory, const Path& folder = {}, int slots = 0);

// Puts a state that lies elsewhere, or is given, in the placeholder's place. Its accounts must be there already.
Status promote_stock_state(const Path& directory, const Path& state_file);
Status publish_stock_files(const Path& directory, const StockFiles& files);

}  // namespace holdfast
