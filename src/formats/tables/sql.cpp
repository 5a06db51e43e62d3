// Finding the event names takes a pass, which `SELECT count(*) FROM events` should not pay for. So
// a table name is looked up among the events only when DuckDB knows no such table, and real views
// are only made for a query that reads DuckDB's catalog.

#include "formats/tables/sql.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/escape.hpp"
#include "base/text.hpp"
#include "formats/tables/arrow.hpp"
#include "formats/tables/duckdb/table_function.hpp"
#include "formats/tables/event_tables.hpp"
#include "formats/tables/print_rows.hpp"
#include "formats/tables/sql_tokens.hpp"

namespace tracebraid::tables {
namespace {

/// A view takes DuckDB about a millisecond to make.
constexpr std::size_t most_event_views = 5000;

/// Whether the first two of `tokens` ask for the names of the tables and nothing else.
bool lists_tables(std::span<const SqlToken> tokens) {
  return tokens.size() >= 2 &&
         ((tokens[0].is("show") && tokens[1].is("tables")) ||
          (tokens[0].is("pragma") && tokens[1].is("show_tables"))) &&
         (tokens.size() == 2 || tokens[2].is(";") || tokens[2].is(")"));
}

/// A query in which `SHOW TABLES` lists the events too, without a view for each.
struct ListingQuery {
  explicit ListingQuery(std::string_view sql) {
    const std::vector<SqlToken> tokens = sql_tokens(sql);
    const auto* copied = sql.begin();
    for (std::size_t at = 0; at < tokens.size(); ++at) {
      if (lists_tables(std::span(tokens).subspan(at))) {
        text.append(copied, tokens[at].spelling.begin());
        text += "FROM (SHOW TABLES) UNION FROM tracebraid_event_names('') ORDER BY name";
        copied = tokens[++at].spelling.end();
      } else {
        reads_catalog = reads_catalog || names_catalog(tokens[at]);
      }
    }
    text.append(copied, sql.end());
  }

  static bool names_catalog(const SqlToken& token) {
    constexpr std::array signs{"show",   "information_schema", "duckdb_views", "duckdb_columns",
                               "pragma", "sqlite_master",      "pg_catalog"};
    return token.kind != SqlToken::Kind::string &&
           std::ranges::count(signs, lower_case(token.content())) != 0;
  }

  std::string text;
  bool reads_catalog = false;
};

Relation event_names_table(const Catalog& catalog) {
  const auto add_name = [](Column& column, const std::string& name) { column.add_text(name); };
  return record_relation<std::string>({{"name", Storage::text, add_name}}, [&catalog] {
    std::vector<std::string> names(model_table_names.begin(), model_table_names.end());
    for (const auto& entry : catalog.entries()) {
      names.push_back(entry.first);
    }
    return [names = std::move(names), next = std::size_t{0}]() mutable {
      return next < names.size() ? &names[next++] : nullptr;
    };
  });
}

/// An event of that name comes first.
bool names_model_table(const Catalog& catalog, std::string_view table) {
  const std::string lower = lower_case(table);
  return std::ranges::count(model_table_names, lower) != 0 &&
         std::ranges::count(catalog.names(), lower, lower_case) == 0;
}

/// Names in SQL ignore case, unless two events differ in nothing else.
std::string event_name_for(const Catalog& catalog, std::string_view table) {
  if (!names_model_table(catalog, table) && !catalog.entries().contains(table)) {
    const std::string wanted = lower_case(table);
    for (const auto& [name, entry] : catalog.entries()) {
      if (lower_case(name) == wanted) {
        return name;
      }
    }
  }
  return std::string(table);
}

void define_view(duck::Engine& engine, std::string_view name, std::string_view function) {
  engine.run_aside(fmt::format("CREATE VIEW IF NOT EXISTS {} AS FROM {}({})", duck::sql_name(name),
                               function, duck::sql_string(name)));
}

void define_event_views(duck::Engine& engine, const Catalog& catalog) {
  if (catalog.entries().size() > most_event_views) {
    throw Error(fmt::format(
        "there are {} event names, and DuckDB's catalog is filled for at most {}. Use SHOW TABLES "
        "and DESCRIBE NAME, or choose fewer with --event",
        catalog.entries().size(), most_event_views));
  }
  std::map<std::string, std::vector<std::string_view>> spellings;
  for (const auto& [name, entry] : catalog.entries()) {
    spellings[lower_case(name)].push_back(name);
  }
  for (const auto& [lower, names] : spellings) {
    // A view would hide the other spellings, and SQL cannot spell the last two at all.
    if (names.size() == 1 && !lower.empty() && lower.find('\0') == std::string::npos) {
      define_view(engine, names.front(), "event");
    }
  }
}

void define_timeline(duck::Engine& engine, const Tables& tables, const QueryConditions& asked,
                     bool with_views) {
  const Catalog& catalog = tables.catalog();
  duck::define_tables(
      engine, "tracebraid_table", [&tables, &catalog, asked](std::string_view name) {
        const Braid& braid = catalog.braid();
        return name == "events"
                   ? events_table(braid, asked.of(name).narrow(catalog.selection(), braid, true))
                   : tables.standard(name);
      });
  duck::define_tables(engine, "event", [&catalog](std::string_view name) {
    require_events_named(catalog, name);
    return typed_table(catalog, name);
  });
  duck::define_tables(engine, "tracebraid_event_names",
                      [&catalog](std::string_view) { return event_names_table(catalog); });
  duck::define_tables(engine, "tracebraid_event_or_model", [&tables, asked](std::string_view name) {
    if (names_model_table(tables.catalog(), name)) {
      return tables.standard(lower_case(name));
    }
    require_events_named(tables.catalog(), name);
    return typed_table(tables.catalog(), name, asked.of(name));
  });
  engine.define_fallback("tracebraid_event_or_model", [&catalog](std::string_view table) {
    return event_name_for(catalog, table);
  });
  engine.run_aside("CREATE SCHEMA model");
  for (const std::string_view name : model_table_names) {
    engine.run_aside(fmt::format("CREATE VIEW model.{0} AS FROM tracebraid_table('{0}')", name));
  }
  for (const std::string_view name : Tables::standard_names) {
    define_view(engine, name, "tracebraid_table");
  }
  if (with_views) {
    define_event_views(engine, catalog);
    for (const std::string_view name : model_table_names) {
      define_view(engine, name, "tracebraid_event_or_model");
    }
  }
}

/// Only a query that is all SELECT has a tree, so no view or setting can change what it means.
QueryConditions conditions_of(duck::Engine& engine, std::string_view query) {
  const std::vector<SqlToken> tokens = sql_tokens(query);
  if (std::ranges::none_of(tokens, [](const SqlToken& token) { return token.is("where"); })) {
    return {};
  }
  return QueryConditions(
      engine.text_of(fmt::format("json_serialize_sql({})", duck::sql_string(valid_utf8(query)))));
}

std::string refuse_without_input(std::string_view table) {
  throw UsageError(
      fmt::format("there is no table \"{}\", as there is no input. Name the traces after the query",
                  printable(table)));
}

/// A timeline's tables are scanned by one thread, so more would add little but memory.
unsigned sql_threads(const Tables* tables) {
  constexpr unsigned most = 2;
  return tables != nullptr ? std::min(tables->catalog().braid().workers().size(), most) : most;
}

/// A database in which the timeline's tables can be named.
struct Session {
  Session(const Tables* offered, std::string_view query)
      : sql(query),
        engine(sql_threads(offered),
               "To allow more, begin the query with: SET memory_limit = '8GB';") {
    if (offered != nullptr) {
      tables = offered->shared_from_this();
      ListingQuery listing(query);
      define_timeline(engine, *offered, conditions_of(engine, query), listing.reads_catalog);
      sql = std::move(listing.text);
    } else {
      engine.define_fallback("", refuse_without_input);
    }
  }

  std::string sql;
  std::shared_ptr<const Tables> tables;
  duck::Engine engine;
  std::optional<duck::Rows> rows;
};

}  // namespace

void print_query(const Tables* tables, std::string_view sql, QueryFormat format,
                 const TextSink& out, const OutputGuard& guard) {
  Session session(tables, sql);
  duck::TextRows text(session.engine);
  const auto print = [&](duck::Rows& rows) {
    if (rows.is_query()) {
      text.open(rows);
      print_rows(text, format, out);
    }
  };
  print(session.rows.emplace(start_with_safe_output(session.engine, session.sql, guard, print)));
}

ArrowArrayStream stream_query(const Tables& tables, std::string_view sql,
                              const OutputGuard& guard) {
  const auto session = std::make_shared<Session>(&tables, sql);
  duck::Rows& rows =
      session->rows.emplace(start_with_safe_output(session->engine, session->sql, guard));
  return stream_of({session, [&rows](ArrowSchema& schema) { rows.arrow_schema(schema); },
                    [&rows](ArrowArray& array) { rows.fetch_arrow(array); }});
}

}  // namespace tracebraid::tables
