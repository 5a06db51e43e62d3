// Blocks reach DuckDB as Arrow arrays, which it reads in place. It asks only for the columns that
// the query uses, so a count never decodes a field. Labels go straight into its vectors, since it
// would convert each row's copy of one anew.

#include "formats/tables/duckdb/table_function.hpp"

#include <cstring>

#include "formats/tables/arrow.hpp"

namespace tracebraid::tables::duck {
namespace {

struct TableSource {
  Engine& engine;
  std::function<Relation(std::string_view)> table_for;
};

/// Shows blocks of certain columns as DuckDB's vectors.
class BlockView {
public:
  BlockView(const Engine& engine, std::span<const ColumnSpec> columns)
      : connection_(engine.side_connection()) {
    Released<ArrowSchema> schema;
    export_schema(columns, JsonAs::extension, schema);
    check(api().schema_from_arrow(connection_, &schema, schema_.address()));
  }

  /// The vectors last until the next call.
  void show(Block block) {
    chunk_ = {};
    array_.reset();
    export_block(std::move(block), array_);
    // DuckDB would tie the whole array's life to its first column alone, so it only borrows it.
    ArrowArray borrowed = array_;
    borrowed.release = nullptr;
    check(api().data_chunk_from_arrow(connection_, &borrowed, schema_.get(), chunk_.address()));
  }

  [[nodiscard]] Vector vector(Index column) const {
    return api().data_chunk_get_vector(chunk_.get(), column);
  }

private:
  Connection connection_;
  Owned<ConvertedSchema, &Api::destroy_arrow_converted_schema> schema_;
  Released<ArrowArray> array_;
  OwnedChunk chunk_;
};

void write_labels(std::span<const std::string* const> labels, Vector vector) {
  constexpr std::size_t longest_inline = sizeof(String) - sizeof(String::length);
  auto* out = static_cast<String*>(api().vector_get_data(vector));
  for (const std::string* label : labels) {
    *out = {static_cast<std::uint32_t>(label->size())};
    if (label->size() <= longest_inline) {
      std::memcpy(reinterpret_cast<char*>(out) + sizeof(String::length), label->data(),
                  label->size());
    } else {
      std::memcpy(out->head, label->data(), sizeof(String::head));
      out->rest = label->data();
    }
    ++out;
  }
}

class TablePass {
public:
  TablePass(const Engine& engine, const Relation& table, const Projection& projection)
      : columns_(projected(table.columns, projection)), scan_(table.open(projection)) {
    if (!scan_->lend_labels()) {
      std::ranges::for_each(columns_, [](ColumnSpec& column) { column.is_label = false; });
    }
    std::vector<ColumnSpec> others = columns_;
    if (std::erase_if(others, std::mem_fn(&ColumnSpec::is_label)) != columns_.size()) {
      view_.emplace(engine, others);
    }
  }

  void fill(Chunk out) {
    std::optional<Block> block = scan_->next();
    if (!block) {
      return;
    }
    api().data_chunk_set_size(out, block->rows);
    Block others{.rows = block->rows};
    for (Index column = 0; column < columns_.size(); ++column) {
      if (columns_[column].is_label) {
        write_labels(block->labels[column], api().data_chunk_get_vector(out, column));
      } else {
        others.columns.push_back(std::move(block->columns[column]));
      }
    }
    if (!view_) {
      return;
    }
    view_->show(std::move(others));
    for (Index column = 0, shown = 0; column < columns_.size(); ++column) {
      if (!columns_[column].is_label) {
        api().vector_reference_vector(api().data_chunk_get_vector(out, column),
                                      view_->vector(shown++));
      }
    }
  }

private:
  std::vector<ColumnSpec> columns_;
  std::optional<BlockView> view_;  // Of those that are no labels.
  std::unique_ptr<Scan> scan_;
};

template <typename T>
void delete_as(void* data) {
  delete static_cast<T*>(data);
}

/// DuckDB tells the types of Arrow columns only through their values, so it is shown one null row.
void declare_columns(const Engine& engine, const Relation& table, BindInfo info) {
  Block sample = empty_block(table.columns, all_columns(table.columns));
  std::ranges::for_each(sample.columns, &Column::add_null);
  sample.rows = 1;
  BlockView view(engine, table.columns);
  view.show(std::move(sample));
  for (Index column = 0; column < table.columns.size(); ++column) {
    const OwnedType type(api().vector_get_column_type(view.vector(column)));
    api().bind_add_result_column(info, table.columns[column].name.c_str(), type.get());
  }
}

void bind_table(BindInfo info) {
  const auto& source = *static_cast<TableSource*>(api().bind_get_extra_info(info));
  source.engine.guard(info, api().bind_set_error, [&] {
    const OwnedValue argument(api().bind_get_parameter(info, 0));
    const std::string name =
        api().is_null_value(argument.get()) ? "" : take_string(api().get_varchar(argument.get()));
    auto table = std::make_unique<Relation>(source.table_for(name));
    declare_columns(source.engine, *table, info);
    // A table of unknown size counts as large, so that joins stream it and hold the other side.
    constexpr std::uint64_t many_rows = 100'000'000;
    api().bind_set_cardinality(info, table->rows.value_or(many_rows), false);
    api().bind_set_bind_data(info, table.release(), delete_as<Relation>);
  });
}

void open_table(InitInfo info) {
  const auto& source = *static_cast<TableSource*>(api().init_get_extra_info(info));
  source.engine.guard(info, api().init_set_error, [&] {
    const auto& table = *static_cast<const Relation*>(api().init_get_bind_data(info));
    Projection projection;
    for (Index column = 0; column < api().init_get_column_count(info); ++column) {
      projection.push_back(api().init_get_column_index(info, column));
    }
    api().init_set_init_data(info, new TablePass(source.engine, table, projection),
                             delete_as<TablePass>);
  });
}

void scan_table(FunctionInfo info, Chunk out) {
  const auto& source = *static_cast<TableSource*>(api().function_get_extra_info(info));
  source.engine.guard(info, api().function_set_error, [&] {
    static_cast<TablePass*>(api().function_get_init_data(info))->fill(out);
  });
}

}  // namespace

void define_tables(Engine& engine, const char* name,
                   std::function<Relation(std::string_view)> table_for) {
  engine.define_function(
      name, {bind_table, open_table, scan_table,
             std::make_shared<TableSource>(TableSource{engine, std::move(table_for)})});
}

}  // namespace tracebraid::tables::duck
