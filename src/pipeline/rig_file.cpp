#include "pipeline/rig_file.hpp"

#include <fmt/core.h>
#include <toml++/toml.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "base/escape.hpp"
#include "base/text.hpp"
#include "pipeline/choose_readers.hpp"
#include "pipeline/gather.hpp"
#include "tracebraid/error.hpp"

namespace tracebraid {
namespace {

constexpr std::int64_t rig_version = 1;
constexpr std::uint64_t rig_size_limit = 1U << 20U;
constexpr std::size_t rig_line_dot_limit = 256;

/// The keys under which a table such as [[slice]] gives the members of a Declaration.
struct DeclarationKeys {
  std::string_view table;
  Declaration::Kind kind;
  std::string_view event;
  std::string_view end_event;
  std::string_view field;
  bool needs_field;
  std::string_view name;  // Arrows and threads have none.
};

constexpr std::array<DeclarationKeys, 5> declaration_keys{{
    {"slice", Declaration::Kind::slice, "begin", "end", "label", false, "name"},
    {"counter", Declaration::Kind::counter, "event", "", "value", true, "name"},
    {"flow", Declaration::Kind::flow, "from", "to", "key", true, ""},
    {"thread", Declaration::Kind::thread, "event", "", "field", true, ""},
    {"level", Declaration::Kind::level, "signal", "", "active", false, "name"},
}};

std::string with_dashes(std::string_view key) {
  std::string name(key);
  std::ranges::replace(name, '_', '-');
  return name;
}

/// The form of an option's value, without "SOURCE=", says whether it is a path.
bool takes_path(std::string_view option) {
  const auto help = std::ranges::find(option_help(), option, &OptionHelp::name);
  std::string_view form = help == option_help().end() ? "" : help->value;
  if (form.starts_with(FormatOption::source_prefix)) {
    form.remove_prefix(FormatOption::source_prefix.size());
  }
  return form.starts_with("FILE") || form.starts_with("FOLDER");
}

/// Every option that is set for a source is also a key of its [[input]].
std::vector<std::string> input_keys() {
  std::vector<std::string> keys{"path", "name", "format"};
  for (const OptionHelp& help : option_help()) {
    if (help.value.starts_with(FormatOption::source_prefix) && help.name != input_format_option) {
      keys.emplace_back(help.name);
    }
  }
  return keys;
}

class RigReader {
public:
  RigReader(const InputFile& file, Options& options) : file_(file), options_(options) {}

  void read() {
    const toml::table rig = parse();
    check_version(rig);
    for (const auto& [key, node] : rig) {
      const std::string name = with_dashes(key.str());
      const auto* declaration = std::ranges::find(declaration_keys, name, &DeclarationKeys::table);
      for_each_item(node, [&](const toml::node& item) {
        if (name == "input") {
          read_input(table_of(item, name));
        } else if (name == "image") {
          read_image(table_of(item, name));
        } else if (declaration != declaration_keys.end() &&
                   !(name == "slice" && item.is_string())) {
          read_declaration(table_of(item, name), *declaration);
        } else if (name != "version") {
          set(item, name, value_of(item, name));
        }
      });
    }
  }

private:
  [[noreturn]] void fail(std::size_t line, std::string_view cause) const {
    throw UsageError(printable(fmt::format("{}, line {}: {}", file_.name(), line, cause)));
  }
  [[noreturn]] void fail(const toml::node& node, std::string_view cause) const {
    fail(node.source().begin.line, cause);
  }

  [[nodiscard]] toml::table parse() const {
    const std::string text = file_.read_all(rig_size_limit, "a rig file");
    // The TOML parser limits the nesting of values, but recurses for each part of a dotted key.
    const std::vector<std::string_view> lines = split(text, '\n');
    for (std::size_t index = 0; index < lines.size(); ++index) {
      if (static_cast<std::size_t>(std::ranges::count(lines[index], '.')) > rig_line_dot_limit) {
        fail(index + 1, fmt::format("a line may have at most {} dots", rig_line_dot_limit));
      }
    }
    try {
      return toml::parse(without_bom(text));
    } catch (const toml::parse_error& error) {
      fail(error.source().begin.line, error.description());
    }
  }

  void check_version(const toml::table& rig) const {
    const toml::node* version = rig.get("version");
    if (version == nullptr) {
      fail(1, fmt::format("the format version is missing. Begin the file with: version = {}",
                          rig_version));
    }
    const std::optional<std::int64_t> number = version->value_exact<std::int64_t>();
    if (number > rig_version) {
      fail(*version,
           fmt::format("this release reads version = {}. Use a newer tracebraid for a later one",
                       rig_version));
    }
    if (number != rig_version) {
      fail(*version, fmt::format("the version is a whole number from 1, without quotes. Write: "
                                 "version = {}",
                                 rig_version));
    }
  }

  template <typename Visit>
  static void for_each_item(const toml::node& node, Visit visit) {
    if (const toml::array* items = node.as_array()) {
      std::for_each(items->begin(), items->end(), visit);
    } else {
      visit(node);
    }
  }

  [[nodiscard]] const toml::table& table_of(const toml::node& node, std::string_view name) const {
    if (!node.is_table()) {
      fail(node, fmt::format("write this as a table: [[{}]], then its keys", name));
    }
    return *node.as_table();
  }

  [[nodiscard]] std::string text_of(const toml::node& node) const {
    switch (node.type()) {
      case toml::node_type::string: return node.as_string()->get();
      case toml::node_type::integer: return std::to_string(node.as_integer()->get());
      case toml::node_type::floating_point:
        return fmt::format("{}", node.as_floating_point()->get());
      case toml::node_type::boolean: return node.as_boolean()->get() ? "true" : "false";
      default:
        fail(node,
             "expected text in quotes or a number. The tables are input, image, slice, counter, "
             "flow, thread and level");
    }
  }

  [[nodiscard]] std::string path_of(const toml::node& node) const {
    return std::filesystem::path(file_.name()).parent_path() / text_of(node);
  }

  [[nodiscard]] std::string value_of(const toml::node& node, std::string_view option) const {
    return takes_path(option) ? path_of(node) : text_of(node);
  }

  void check_keys(const toml::table& table, std::vector<std::string> known) const {
    std::erase(known, "");
    for (const auto& [key, node] : table) {
      if (std::ranges::find(known, with_dashes(key.str())) == known.end()) {
        fail(node, fmt::format("this table has no key \"{}\". Its keys are {}, and options go "
                               "above the first table",
                               key.str(), join(known, ", ")));
      }
    }
  }

  [[nodiscard]] const toml::node& required_key(const toml::table& table,
                                               std::string_view key) const {
    if (!table.contains(key)) {
      fail(table, fmt::format("this table needs the key \"{}\"", key));
    }
    return *table.get(key);
  }

  [[nodiscard]] std::string optional_text(const toml::table& table, std::string_view key) const {
    return table.contains(key) ? text_of(*table.get(key)) : "";
  }

  void set(const toml::node& node, std::string_view option, std::string_view value) {
    try {
      options_.set(option, value);
    } catch (const UsageError& error) {
      fail(node, error.what());
    }
  }

  [[nodiscard]] std::string existing_path(const toml::table& table) const {
    const toml::node& node = required_key(table, "path");
    std::string path = path_of(node);
    if (std::error_code ignored; !std::filesystem::exists(path, ignored)) {
      // The input is at fault and not the usage, as when the command line names such a path.
      throw Error(printable(
          fmt::format("{}, line {}: {} does not exist. Paths count from the rig file's folder",
                      file_.name(), node.source().begin.line, path)));
    }
    return path;
  }

  void read_input(const toml::table& table) {
    check_keys(table, input_keys());
    Input input{.path = existing_path(table), .name = optional_text(table, "name")};
    if (is_rig_file(input.path)) {
      fail(table, "a rig file cannot hold another. Name both on the command line");
    }
    const std::string name = name_to_come(input);
    for (const auto& [key, node] : table) {
      if (key == "format") {
        input.format = format_of(node);
      } else if (key != "path" && key != "name") {
        set_for_source(node, with_dashes(key.str()), name);
      }
    }
    options_.inputs.push_back(std::move(input));
  }

  /// As the scan will name the input: a name that an earlier one has gets a number.
  [[nodiscard]] std::string name_to_come(const Input& input) {
    const auto claim = [&](const Input& each) {
      return claim_name(each.name.empty() ? default_name(each.path) : each.name, "-", names_);
    };
    while (names_.size() < options_.inputs.size()) {
      static_cast<void>(claim(options_.inputs[names_.size()]));
    }
    return claim(input);
  }

  [[nodiscard]] std::string format_of(const toml::node& node) const {
    const std::string name = text_of(node);
    try {
      return std::string(input_format(name).name);
    } catch (const UsageError& error) {
      fail(node, error.what());
    }
  }

  /// A list sets the option for each item, and a table for each "KEY=VALUE".
  void set_for_source(const toml::node& node, const std::string& option,
                      const std::string& source) {
    if (const toml::table* table = node.as_table()) {
      for (const auto& [key, item] : *table) {
        set(item, option, fmt::format("{}={}={}", source, key.str(), text_of(item)));
      }
      return;
    }
    for_each_item(node, [&](const toml::node& item) {
      set(item, option, source + "=" + value_of(item, option));
    });
  }

  void read_image(const toml::table& table) {
    check_keys(table, {"path", "vmid", "context", "address"});
    std::vector<std::string> settings;
    for (const auto& [key, node] : table) {
      if (key != "path") {
        settings.push_back(fmt::format("{}={}", key.str(), text_of(node)));
      }
    }
    set(table, "image", existing_path(table) + (settings.empty() ? "" : "@") + join(settings, ","));
  }

  void read_declaration(const toml::table& table, const DeclarationKeys& keys) {
    check_keys(table, {std::string(keys.event), std::string(keys.end_event),
                       std::string(keys.field), "source", std::string(keys.name)});
    options_.declarations.push_back({
        .kind = keys.kind,
        .source = optional_text(table, "source"),
        .event = text_of(required_key(table, keys.event)),
        .end_event = keys.end_event.empty() ? "" : text_of(required_key(table, keys.end_event)),
        .field = keys.needs_field ? text_of(required_key(table, keys.field))
                                  : optional_text(table, keys.field),
        .name = optional_text(table, "name"),
    });
    const std::string& field = options_.declarations.back().field;
    if (keys.kind == Declaration::Kind::level && !field.empty() && field != "high" &&
        field != "low") {
      fail(*table.get(keys.field), "expected \"high\" or \"low\"");
    }
  }

  const InputFile& file_;
  Options& options_;
  std::set<std::string> names_;  // Of the inputs so far.
};

}  // namespace

bool is_rig_file(std::string_view path) { return lower_case(path).ends_with(".toml"); }

void read_rig_file(const InputFile& file, Options& options) { RigReader(file, options).read(); }

}  // namespace tracebraid
