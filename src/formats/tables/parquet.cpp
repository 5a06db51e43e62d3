#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "formats/tables/duckdb/table_function.hpp"
#include "formats/tables/event_tables.hpp"
#include "formats/tables/split.hpp"
#include "formats/tables/sql_output.hpp"
#include "formats/tables/unique_names.hpp"
#include "model/format.hpp"

namespace tracebraid::tables {
namespace {

/// Goes up when a column is removed or changes its meaning.
constexpr int schema_version = 1;
/// A row group is held whole, and several times over while it is encoded.
constexpr std::size_t row_group_bytes = std::size_t{32} << 20U;

/// Some readers take Parquet's JSON type for bytes, and all can parse text.
void store_json_as_text(std::vector<ColumnSpec>& columns) {
  for (ColumnSpec& column : columns) {
    column.storage = column.storage == Storage::json ? Storage::text : column.storage;
    store_json_as_text(column.children);
  }
}

class ParquetWriter {
public:
  ParquetWriter(const Braid& braid, const PendingOutput& output)
      : output_(output), absolute_(braid.alignment().absolute) {
    duck::define_tables(engine_, "next_table", [this](std::string_view) { return table_; });
    // Only then may bytes end a row group. The one thread keeps the order all the same.
    run("SET preserve_insertion_order = false");
  }

  /// `kind` and `name` are the metadata entry that says which table it is.
  void write(Relation table, std::string_view kind, std::string_view name,
             const std::string& path) {
    table_ = std::move(table);
    store_json_as_text(table_.columns);
    run(fmt::format(
        "COPY (FROM next_table('')) TO {} (FORMAT parquet, COMPRESSION zstd, COMPRESSION_LEVEL 1, "
        "ROW_GROUP_SIZE_BYTES {}, USE_TMP_FILE false, "
        "KV_METADATA {{'tracebraid.schema_version': '{}', "
        "'tracebraid.absolute': '{}', 'tracebraid.{}': {}}})",
        duck::sql_string(path), row_group_bytes, schema_version, absolute_, kind,
        duck::sql_string(name)));
  }

private:
  void run(const std::string& sql) {
    try {
      engine_.run_aside(sql);
    } catch (const Error& error) {
      throw Error(naming_destination(error.what(), output_.path(), output_));
    }
  }

  const PendingOutput& output_;
  bool absolute_;
  Relation table_;
  // One thread keeps the bytes the same on every machine.
  duck::Engine engine_{1, "Leave out the largest events with --event or --source"};
};

/// Safe on any file system and in a shell. Readers of folders skip names that start with "_".
std::string file_stem_for(std::string_view event_name) {
  constexpr std::size_t longest = 100;
  std::string stem(event_name.substr(0, longest));
  std::ranges::replace_if(
      stem, [](unsigned char byte) { return byte > 'z' || std::isalnum(byte) == 0; }, '_');
  return stem.starts_with('_') ? "event" + stem : stem;
}

bool names_a_folder(const std::filesystem::path& path) {
  std::error_code ignored;
  return exists(path, ignored) ? is_directory(path, ignored) : !path.has_extension();
}

void write_folder(const Braid& braid, const PendingOutput& output, ParquetWriter& writer) {
  std::filesystem::create_directory(output.path());
  Spool spool(output.path(), output.destination());
  UniqueNames stems;
  for (const SpooledTable& table : split_by_name(braid, spool)) {
    writer.write(
        spool.table(table.layout.columns, table.extents), "event", table.name,
        fmt::format("{}/{}.parquet", output.path(), stems.claim(file_stem_for(table.name))));
  }
}

void write_parquet(const Braid& braid, const PendingOutput& output,
                   const MergeOptions& /*options*/) {
  duck::require_utf8_path(output.path());
  ParquetWriter writer(braid, output);
  if (names_a_folder(output.destination())) {
    write_folder(braid, output, writer);
  } else {
    writer.write(events_table(braid, braid.selection()), "table", "events", output.path());
  }
}

/// The metadata entries are at the end, before the name of the writer and a few bytes a column.
bool is_own_parquet(const InputFile& file) {
  constexpr std::uint64_t tail = std::uint64_t{64} * 1024;
  return file.read(0, 4) == "PAR1" &&
         file.read(file.size() - std::min(file.size(), tail), tail)
                 .find("tracebraid.schema_version") != std::string::npos;
}

}  // namespace

Format format() {
  return {.name = "parquet",
          .write = write_parquet,
          .endings = {".parquet", ".parquet/"},
          .is_own_output = is_own_parquet};
}

}  // namespace tracebraid::tables
