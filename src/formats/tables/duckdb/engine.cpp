#include "formats/tables/duckdb/engine.hpp"

#include <fmt/core.h>

#include <chrono>
#include <thread>

#include "base/escape.hpp"
#include "tracebraid/error.hpp"

namespace tracebraid::tables::duck {
namespace {

/// Beyond this, DuckDB spills to disk. It is room for two threads.
constexpr const char* memory_limit = "320MiB";

std::string quoted_by(char quote, std::string_view text) {
  std::string quoted(1, quote);
  for (const char character : text) {
    quoted.append(character == quote ? 2 : 1, character == '\0' ? '_' : character);
  }
  return quoted + quote;
}

/// Left to itself, DuckDB spins here while another of its threads scans a table, and so takes a
/// core from the decoders. False after an error.
bool work_until_ready(Pending pending) {
  constexpr std::chrono::microseconds nap(500);
  while (true) {
    switch (api().pending_execute_task(pending)) {
      case Progress::ready: return true;
      case Progress::error: return false;
      case Progress::waiting: std::this_thread::sleep_for(nap); break;
      case Progress::working: break;
    }
  }
}

using OwnedArrowOptions = Owned<ArrowOptions, &Api::destroy_arrow_options>;

}  // namespace

bool Rows::is_query() const { return api().result_return_type(result_.get()) == ResultType::rows; }

std::vector<std::string> Rows::names() {
  std::vector<std::string> all;
  for (Index column = 0; column < api().column_count(result_.address()); ++column) {
    all.emplace_back(api().column_name(result_.address(), column));
  }
  return all;
}

std::vector<OwnedType> Rows::types() {
  std::vector<OwnedType> all;
  for (Index column = 0; column < api().column_count(result_.address()); ++column) {
    all.emplace_back(api().column_logical_type(result_.address(), column));
  }
  return all;
}

OwnedChunk Rows::fetch() {
  OwnedChunk chunk(finished_ ? nullptr : api().fetch_chunk(result_.get()));
  if (chunk.get() == nullptr && !std::exchange(finished_, true)) {
    engine_->rethrow_failure();
    if (const char* message = api().result_error(result_.address())) {
      engine_->fail(message);
    }
  }
  return chunk;
}

void Rows::finish(const std::function<void(Rows&)>& reader) {
  if (reader) {
    reader(*this);
  }
  while (fetch().get() != nullptr) {
  }
}

void Rows::arrow_schema(ArrowSchema& out) {
  const std::vector<std::string> owned_names = names();
  const std::vector<OwnedType> owned_types = types();
  std::vector<const char*> name_list;
  std::vector<LogicalType> type_list;
  for (std::size_t column = 0; column < owned_names.size(); ++column) {
    name_list.push_back(owned_names[column].c_str());
    type_list.push_back(owned_types[column].get());
  }
  const OwnedArrowOptions options(api().result_get_arrow_options(result_.address()));
  check(api().to_arrow_schema(options.get(), type_list.data(), name_list.data(), name_list.size(),
                              &out));
}

void Rows::fetch_arrow(ArrowArray& out) {
  if (const OwnedChunk chunk = fetch(); chunk.get() != nullptr) {
    const OwnedArrowOptions options(api().result_get_arrow_options(result_.address()));
    check(api().data_chunk_to_arrow(options.get(), chunk.get(), &out));
  }
}

Engine::Engine(unsigned threads, std::string_view memory_advice) : memory_advice_(memory_advice) {
  require_utf8_path(spill_.path());
  const std::pair<const char*, std::string> settings[] = {
      {"threads", std::to_string(threads)},
      {"memory_limit", memory_limit},
      {"temp_directory", spill_.path()},
      {"autoinstall_known_extensions", "false"}};
  Owned<Config, &Api::destroy_config> config;
  api().create_config(config.address());
  for (const auto& [name, value] : settings) {
    if (api().set_config(config.get(), name, value.c_str()) != State::success) {
      throw Error(fmt::format("this version of DuckDB refuses the setting {}", name));
    }
  }
  char* message = nullptr;
  if (api().open_ext(nullptr, database_.address(), config.get(), &message) != State::success ||
      api().connect(database_.get(), side_.address()) != State::success ||
      api().connect(database_.get(), main_.address()) != State::success) {
    throw Error("cannot start DuckDB: " + printable(take_string(message)));
  }
}

Rows Engine::start(std::string_view sql, const std::function<void(Rows&)>& earlier) {
  if (sql.find('\0') != std::string_view::npos || valid_utf8(sql) != sql) {
    throw UsageError("the query is not text in UTF-8");
  }
  Owned<Statements, &Api::destroy_extracted> statements;
  const Index count =
      api().extract_statements(main_.get(), std::string(sql).c_str(), statements.address());
  if (count == 0) {
    const char* message = api().extract_statements_error(statements.get());
    fail(message != nullptr ? message : "the query is empty", true);
  }
  for (Index index = 0; index + 1 < count; ++index) {
    execute(statements.get(), index).finish(earlier);
  }
  return execute(statements.get(), count - 1);
}

Rows Engine::execute(Statements statements, Index index) {
  Owned<Prepared, &Api::destroy_prepare> prepared;
  if (api().prepare_extracted_statement(main_.get(), statements, index, prepared.address()) !=
      State::success) {
    const char* message = api().prepare_error(prepared.get());
    fail(message, message == nullptr || !std::string_view(message).starts_with("IO Error"));
  }
  Owned<Pending, &Api::destroy_pending> pending;
  if (api().pending_prepared_streaming(prepared.get(), pending.address()) != State::success ||
      !work_until_ready(pending.get())) {
    fail(api().pending_error(pending.get()));
  }
  Rows rows(*this);
  if (api().execute_pending(pending.get(), rows.result_.address()) != State::success) {
    fail(api().result_error(rows.result_.address()));
  }
  return rows;
}

Rows Engine::run_aside(const std::string& sql) {
  Rows rows(*this);
  if (api().query(side_.get(), sql.c_str(), rows.result_.address()) != State::success) {
    fail(api().result_error(rows.result_.address()));
  }
  return rows;
}

std::string Engine::text_of(std::string_view expression) {
  Rows rows = start(fmt::format("SELECT coalesce(({})::VARCHAR, '')", expression));
  const OwnedChunk chunk = rows.fetch();
  if (chunk.get() == nullptr) {
    return {};
  }
  auto* text =
      static_cast<String*>(api().vector_get_data(api().data_chunk_get_vector(chunk.get(), 0)));
  return {api().string_t_data(text), api().string_t_length(*text)};
}

void Engine::define_function(const char* name, Callbacks callbacks) {
  const Owned<TableFunction, &Api::destroy_table_function> owned(api().create_table_function());
  const OwnedType text(api().create_logical_type(TypeId::varchar));
  TableFunction function = owned.get();
  api().table_function_set_name(function, name);
  api().table_function_add_parameter(function, text.get());
  api().table_function_set_extra_info(function, callbacks.data.get(), nullptr);
  api().table_function_set_bind(function, callbacks.bind);
  api().table_function_set_init(function, callbacks.init);
  api().table_function_set_function(function, callbacks.scan);
  api().table_function_supports_projection_pushdown(function, true);
  function_data_.push_back(std::move(callbacks.data));
  if (api().register_table_function(side_.get(), function) != State::success) {
    throw Error(fmt::format("this version of DuckDB refuses the function {}", name));
  }
}

void Engine::define_fallback(std::string function,
                             std::function<std::string(std::string_view)> argument_for) {
  fallback_function_ = std::move(function);
  fallback_argument_ = std::move(argument_for);
  api().add_replacement_scan(database_.get(), replace_table, this, nullptr);
}

void Engine::replace_table(ReplacementInfo info, const char* name, void* data) {
  Engine& engine = *static_cast<Engine*>(data);
  engine.guard(info, api().replacement_scan_set_error, [&] {
    const OwnedValue argument(api().create_varchar(engine.fallback_argument_(name).c_str()));
    api().replacement_scan_set_function_name(info, engine.fallback_function_.c_str());
    api().replacement_scan_add_parameter(info, argument.get());
  });
}

void Engine::rethrow_failure() {
  const std::scoped_lock lock(failure_mutex_);
  if (failure_) {
    std::rethrow_exception(std::exchange(failure_, nullptr));
  }
}

void Engine::fail(const char* message, bool is_usage) {
  rethrow_failure();
  std::string text = printable_lines(message != nullptr ? message : "DuckDB failed");
  if (text.starts_with("Out of Memory")) {
    text = fmt::format("{}. {}", text.substr(0, text.find('\n')), memory_advice_);
  }
  if (is_usage) {
    throw UsageError(text);
  }
  throw Error(text);
}

void check(ErrorData error) {
  const Owned<ErrorData, &Api::destroy_error_data> owned(error);
  if (error != nullptr) {
    throw Error("DuckDB cannot convert a column: " + printable(api().error_data_message(error)));
  }
}

void require_utf8_path(std::string_view path) {
  if (valid_utf8(path) != path) {
    throw Error(printable(path) +
                ": DuckDB cannot use a path that is not UTF-8. Use another folder");
  }
}

std::string take_string(char* text) {
  const std::unique_ptr<char, Deleter> owned(text, api().free);
  return text != nullptr ? text : "";
}

std::string sql_string(std::string_view text) { return quoted_by('\'', text); }
std::string sql_name(std::string_view name) { return quoted_by('"', name); }

}  // namespace tracebraid::tables::duck
