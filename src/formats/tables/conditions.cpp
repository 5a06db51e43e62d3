#include "formats/tables/conditions.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/text.hpp"

namespace tracebraid::tables {
namespace {

using Node = nlohmann::json;

const Node& part(const Node& node, const char* key) {
  static const Node absent;
  const auto found = node.find(key);
  return found != node.end() ? *found : absent;
}

std::string word(const Node& node, const char* key) {
  const Node& found = part(node, key);
  return found.is_string() ? found.get<std::string>() : std::string();
}

/// What rows meet where either of two conditions holds.
Conditions either(Conditions left, const Conditions& right) {
  left.ts = {std::min(left.ts.first, right.ts.first), std::max(left.ts.last, right.ts.last)};
  for (const auto column : {&Conditions::name, &Conditions::source}) {
    if (left.*column && right.*column) {
      (left.*column)->insert((right.*column)->begin(), (right.*column)->end());
    } else {
      (left.*column).reset();
    }
  }
  return left;
}

/// Globs cannot be intersected, so those of one side stand for both.
Conditions both(const Conditions& left, const Conditions& right) {
  return {{std::max(left.ts.first, right.ts.first), std::min(left.ts.last, right.ts.last)},
          left.name ? left.name : right.name,
          left.source ? left.source : right.source};
}

/// The times that may compare equal to a constant.
std::optional<TimeSpan> times_of(const Node& constant) {
  constexpr double largest = 9e18;
  constexpr Time coarsest_real = 2048;  // The step between doubles near 2^63.
  const Node& value = part(part(constant, "value"), "value");
  const std::string type = word(part(part(constant, "value"), "type"), "id");
  if ((type == "INTEGER" || type == "BIGINT") && value.is_number_integer()) {
    return TimeSpan{value.get<Time>(), value.get<Time>()};
  }
  if (type == "DOUBLE" && value.is_number() && std::abs(value.get<double>()) < largest) {
    const auto near = static_cast<Time>(value.get<double>());
    return TimeSpan{near - coarsest_real, near + coarsest_real};
  }
  return std::nullopt;
}

/// A glob for at least the texts that equal a constant, or are LIKE it. Text that is not ASCII may
/// stand for malformed bytes.
Conditions::Globs globs_of(const Node& constant, bool is_pattern) {
  const Node& value = part(constant, "value");
  std::string text = word(value, "value");
  if (word(part(value, "type"), "id") != "VARCHAR" ||
      std::ranges::any_of(text, [](unsigned char c) { return c > 0x7F; })) {
    return std::nullopt;
  }
  std::ranges::replace_if(
      text, [&](char c) { return is_pattern && (c == '%' || c == '_'); }, '*');
  return std::set{text};
}

/// One table in a FROM clause.
struct TableUse {
  std::string alias;
  bool is_alone;

  /// The column of this table that `expression` is, if it is one.
  [[nodiscard]] std::string column(const Node& expression) const {
    const Node& names = part(expression, "column_names");
    const bool is_ours = (names.size() == 1 && is_alone) ||
                         (names.size() == 2 && lower_case(names[0].get<std::string>()) == alias);
    return is_ours ? lower_case(names.back().get<std::string>()) : std::string();
  }

  /// `relation` is how `left` stands to `right`.
  [[nodiscard]] Conditions compare(const Node& left, std::string_view relation,
                                   const Node& right) const {
    const std::string name = column(left);
    const bool is_text_match = relation == "=" || relation == "like";
    if (const auto times = name == "ts" && relation != "like" ? times_of(right) : std::nullopt) {
      return {.ts = {relation == "<" ? no_time : times->first,
                     relation == ">" ? end_of_time : times->last}};
    }
    const auto globs = is_text_match ? globs_of(right, relation == "like") : std::nullopt;
    return {.name = name == "name" ? globs : std::nullopt,
            .source = name == "source" ? globs : std::nullopt};
  }

  // It recurses as deep as the expression, which DuckDB's parser limits.
  [[nodiscard]] Conditions implied_by(const Node& test) const {
    const std::string type = word(test, "type");
    const Node& children = part(test, "children");
    if (type == "CONJUNCTION_AND" || type == "CONJUNCTION_OR" || type == "COMPARE_IN") {
      const bool is_list = type == "COMPARE_IN";
      std::optional<Conditions> all;
      for (std::size_t index = is_list ? 1 : 0; index < children.size(); ++index) {
        const Conditions one =
            is_list ? compare(children[0], "=", children[index]) : implied_by(children[index]);
        all = !all ? one : type == "CONJUNCTION_AND" ? both(*all, one) : either(*all, one);
      }
      return all.value_or(Conditions{});
    }
    if (type == "COMPARE_BETWEEN") {
      return both(compare(part(test, "input"), ">", part(test, "lower")),
                  compare(part(test, "input"), "<", part(test, "upper")));
    }
    if (word(test, "function_name") == "~~" && children.size() == 2) {
      return compare(children[0], "like", children[1]);
    }
    const bool is_less = type.starts_with("COMPARE_LESSTHAN");
    const bool is_greater = type.starts_with("COMPARE_GREATERTHAN");
    if (!is_less && !is_greater && type != "COMPARE_EQUAL") {
      return {};
    }
    const auto relation = [](bool less, bool greater) { return less ? "<" : greater ? ">" : "="; };
    return both(compare(part(test, "left"), relation(is_less, is_greater), part(test, "right")),
                compare(part(test, "right"), relation(is_greater, is_less), part(test, "left")));
  }
};

/// Gathers the uses of all tables of a query.
class TreeWalk {
public:
  void visit(const Node& node) {
    const std::string type = node.is_object() ? word(node, "type") : std::string();
    if (type == "SELECT_NODE" && part(node, "sample").is_null()) {
      note_filtered(part(node, "from_table"), part(node, "where_clause"), true);
    } else if (type == "BASE_TABLE") {
      const auto found = filtered_.find(&node);
      const Conditions asked = found != filtered_.end() ? found->second : Conditions{};
      const auto [entry, is_new] =
          by_table.try_emplace(lower_case(word(node, "table_name")), asked);
      entry->second = either(entry->second, asked);
    }
    // Some functions, such as `query` and `event`, can reach any table by a text.
    is_complete = is_complete && type != "TABLE_FUNCTION" && type != "SHOW_REF";
    if (node.is_structured()) {
      std::ranges::for_each(node, [this](const Node& child) { visit(child); });
    }
  }

  std::map<std::string, Conditions> by_table;
  bool is_complete = true;

private:
  void note_filtered(const Node& from, const Node& where, bool is_alone) {
    const std::string type = word(from, "type");
    if (!part(from, "sample").is_null() || !part(from, "column_name_alias").empty()) {
      return;
    }
    if (type == "BASE_TABLE") {
      const std::string alias = word(from, "alias");
      filtered_[&from] =
          TableUse{lower_case(alias.empty() ? word(from, "table_name") : alias), is_alone}
              .implied_by(where);
    } else if (type == "JOIN" && word(from, "join_type") == "INNER" &&
               word(from, "ref_type") != "ASOF" && word(from, "ref_type") != "POSITIONAL") {
      // In the other joins, a row that is left out changes what the rest are paired with.
      note_filtered(part(from, "left"), where, false);
      note_filtered(part(from, "right"), where, false);
    }
  }

  std::map<const Node*, Conditions> filtered_;
};

}  // namespace

Selection Conditions::narrow(Selection selection, const Braid& braid, bool by_name) const {
  selection.window = {std::max(selection.window.first, ts.first),
                      std::min(selection.window.last, ts.last)};
  for (std::size_t index = 0; source && index < selection.sources.size(); ++index) {
    const std::string& own = braid.sources()[index]->description.name;
    const auto admits = [&](const std::string& glob) { return glob_matches(glob, own); };
    selection.sources[index] = selection.sources[index] && std::ranges::any_of(*source, admits);
  }
  if (by_name && name && selection.events.empty()) {
    selection.events.assign(name->begin(), name->end());
  }
  return selection;
}

QueryConditions::QueryConditions(std::string_view tree) {
  TreeWalk walk;
  walk.visit(Node::parse(tree, nullptr, false));
  if (walk.is_complete) {
    by_table_ = std::move(walk.by_table);
  }
}

Conditions QueryConditions::of(std::string_view table) const {
  const auto found = by_table_.find(lower_case(table));
  return found != by_table_.end() ? found->second : Conditions{};
}

}  // namespace tracebraid::tables
