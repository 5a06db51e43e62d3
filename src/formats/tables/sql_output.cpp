#include "formats/tables/sql_output.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <optional>

#include "base/diagnostics.hpp"
#include "base/escape.hpp"
#include "formats/tables/sql_tokens.hpp"

namespace tracebraid::tables {
namespace {

using Statement = std::span<const SqlToken>;

std::vector<Statement> statements_of(Statement tokens) {
  std::vector<Statement> statements;
  while (!tokens.empty()) {
    const auto end = std::ranges::find(tokens, ";", &SqlToken::spelling);
    if (end != tokens.begin()) {
      statements.emplace_back(tokens.begin(), end);
    }
    tokens = {end == tokens.end() ? end : end + 1, tokens.end()};
  }
  return statements;
}

/// The tokens that name the output of `COPY ... TO`; none for any other statement.
Statement copy_target(Statement statement) {
  const auto outermost = [&](auto from, std::string_view word) {
    return std::find_if(from, statement.end(),
                        [&](const SqlToken& token) { return token.depth == 0 && token.is(word); });
  };
  const bool may_copy =
      statement[0].is("copy") ||
      (statement[0].is("explain") && statement.size() > 1 && statement[1].is("analyze"));
  const auto to = outermost(outermost(statement.begin(), "copy"), "to");
  if (!may_copy || statement.end() - to < 2 || outermost(statement.begin(), "from") < to) {
    return {};
  }
  auto last = to[1].is("(") ? outermost(to, ")") : to + 1;
  while (statement.end() - last > 2 && last[1].is(".")) {  // As in: TO out.csv
    last += 2;
  }
  return last == statement.end() ? Statement() : Statement(to + 1, last + 1);
}

std::string path_named_by(duck::Engine& engine, Statement target) {
  std::string path;
  if (target[0].kind == SqlToken::Kind::string || target[0].is("(")) {
    path = engine.text_of(spelling_of(target));
  } else {
    for (const SqlToken& token : target) {
      path += token.content();
    }
  }
  const char* home = std::getenv("HOME");
  return path.starts_with("~/") && home != nullptr ? home + path.substr(1) : path;
}

/// A statement's own inputs are the files that it names.
void refuse_if_read(const std::string& path, Statement statement, Statement target) {
  for (const SqlToken& token : statement) {
    const bool is_target = &token >= &target.front() && &token <= &target.back();
    std::error_code ignored;
    if (!is_target && token.kind == SqlToken::Kind::string &&
        std::filesystem::is_regular_file(path, ignored) &&
        std::filesystem::equivalent(token.content(), path, ignored)) {
      refuse({.file = path,
              .cause = "this file is an input, so it is not written over",
              .advice = "Name another output"});
    }
  }
}

/// Devices, addresses and folders that are added to cannot be swapped for a finished output.
bool is_written_in_place(const std::string& path) {
  std::error_code ignored;
  return path == "stdout" || path.starts_with("/dev/") || path.find("://") != std::string::npos ||
         std::filesystem::is_other(path, ignored) || std::filesystem::is_directory(path, ignored);
}

duck::Rows run_statement(duck::Engine& engine, Statement statement, const OutputGuard& guard,
                         const std::function<void(duck::Rows&)>& earlier) {
  const std::string_view text = spelling_of(statement);
  const Statement target = copy_target(statement);
  if (target.empty()) {
    return engine.start(text, earlier);
  }
  const std::string path = path_named_by(engine, target);
  refuse_if_read(path, statement, target);
  if (guard) {
    guard(path);
  }
  if (is_written_in_place(path)) {
    return engine.start(text, earlier);
  }
  // DuckDB tells the format by the file's name, so that stays.
  PendingOutput output(path);
  const std::string written =
      output.path() + "-" + (std::filesystem::path(path) / "").parent_path().filename().string();
  duck::require_utf8_path(written);
  const std::string_view named = spelling_of(target);
  try {
    duck::Rows rows = engine.start(
        fmt::format("{} {} {}", std::string_view(text.begin(), named.begin()),
                    duck::sql_string(written), std::string_view(named.end(), text.end())),
        earlier);
    if (std::error_code nothing_written; std::filesystem::exists(written, nothing_written)) {
      std::filesystem::rename(written, output.path());
      output.commit();
    }
    return rows;
  } catch (const UsageError& error) {
    throw UsageError(naming_destination(error.what(), written, output));
  } catch (const Error& error) {
    throw Error(naming_destination(error.what(), written, output));
  }
}

}  // namespace

duck::Rows start_with_safe_output(duck::Engine& engine, std::string_view sql,
                                  const OutputGuard& guard,
                                  const std::function<void(duck::Rows&)>& earlier) {
  const std::vector<SqlToken> tokens = sql_tokens(sql);
  const std::vector<Statement> statements = statements_of(tokens);
  if (std::ranges::all_of(statements, [](Statement each) { return copy_target(each).empty(); })) {
    return engine.start(sql, earlier);
  }
  for (const Statement statement : std::span(statements).first(statements.size() - 1)) {
    run_statement(engine, statement, guard, earlier).finish(earlier);
  }
  return run_statement(engine, statements.back(), guard, earlier);
}

std::string naming_destination(std::string message, const std::string& written,
                               const PendingOutput& output) {
  const std::size_t at = message.find(written);
  return at == std::string::npos
             ? message
             : message.replace(at, written.size(), printable(output.destination()));
}

}  // namespace tracebraid::tables
