// Saves, removes and loads one kind of record.
#pragma once

#include <functional>

#include "client/adapters/store/cells.h"
#include "client/adapters/store/sqlite.h"

namespace holdfast {

class Table {
public:
    using Row = std::function<void(Cells&)>;

    // `columns` describes any record of the kind. The first `key_size` of them are its key.
    static Result<Table> open(sql::Database& database, const std::string& name, const Row& columns, int key_size);

    Status put(const Row& row, Now now);
    Status erase(const Row& key);

    // Calls `row` once for each row. `filter` is SQL that follows the table's name, with `arguments` as its parameters.
    Status load(const Row& row, Now now, const std::string& filter = {},
                const std::vector<std::string>& arguments = {});

private:
    Table(sql::Database& database, std::string select, sql::Statement put, sql::Statement erase);

    sql::Database* database_;
    std::string select_;
    sql::Statement put_;
    sql::Statement erase_;
};

}  // namespace holdfast
