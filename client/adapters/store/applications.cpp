#include "client/adapters/store/applications.h"

#include "client/adapters/store/sqlite.h"
#include "client/adapters/store/store.h"

namespace holdfast {

std::vector<std::string> stored_applications(const Path& data_directory, const std::string& project_directory) {
    auto database = sql::Database::open_to_read(data_directory / database_name);
    if (!database) return {};
    auto query = database->prepare("SELECT DISTINCT url, app FROM versions JOIN projects ON projects.id = project");
    std::vector<std::string> names;
    while (query && query->next_row().value_or(false)) {
        if (directory_name(query->text(0)) == project_directory) names.emplace_back(query->text(1));
    }
    return names;
}

}  // namespace holdfast
