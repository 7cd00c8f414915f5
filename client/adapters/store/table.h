// Saves, removes and loads one kind of record.
#pragma once

#include "client/adapters/store/rows.h"
#include "client/adapters/store/sqlite.h"

namespace holdfast {

class Table {
public:
    using Row = std::function<void(Cells&)>;

    // `columns` describes any record of the kind. The first `key_size` of them are its key.
    Table(sql::Database& database, std::string name, const Row& columns, int key_size = 1);

    Status prepare();  // before the next two. It fails if the table lacks a column.
    Status put(const Row& row, Now now);
    Status erase(const Row& key);

    // Calls `row` once for each row. `filter` is SQL that follows the table's name, with `arguments` as its parameters.
    Status load(const Row& row, Now now, const std::string& filter = {},
                const std::vector<sql::Value>& arguments = {}) const;

private:
    sql::Database& database_;
    std::string name_;
    std::vector<std::string> columns_;
    int key_size_;
    sql::Statement put_{nullptr};
    sql::Statement erase_{nullptr};
};

// Saving only reads the record.
template <class Record>
Table::Row row_of(const Record& record) {
    return [&record](Cells& cells) { describe_row(cells, const_cast<Record&>(record)); };
}

template <class Record, class Keep>
Table::Row reader(Keep keep) {
    return [keep](Cells& cells) {
        Record record;
        describe_row(cells, record);
        keep(std::move(record));
    };
}

}  // namespace holdfast
