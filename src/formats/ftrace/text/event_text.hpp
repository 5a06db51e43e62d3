#pragma once

#include <span>
#include <unordered_map>

#include "formats/ftrace/text/line_head.hpp"
#include "formats/ftrace/text/spellings.hpp"

namespace tracebraid::ftrace {

/// The text that a line wrote to "trace_marker". Empty for any other line.
[[nodiscard]] std::string_view marker_of(const LineHead& head);

/// Whether the line of a graph only draws an arrow where an interrupt begins or ends.
[[nodiscard]] bool is_decoration(const LineHead& head);

/// When the function returned, if the line of a graph stands for both its entry and its return.
[[nodiscard]] std::optional<Reading> leaf_end(const LineHead& head);

/// Makes a row's name and fields from what follows the head of a line.
class EventText {
public:
  explicit EventText(RowBuilder& row) : row_(row) {}

  /// Begins a row and adds all of its fields.
  void read(const LineHead& head);
  /// The same for the row that marks a `leaf_end`.
  void read_leaf_end(const LineHead& head);

  /// Adds a line without a head to the last row, if that is a stack or a marker that it continues.
  bool extend(std::string_view line);
  /// Another row has been added, so the last can be extended no more.
  void close() { open_ = Open::nothing; }

private:
  enum class Open : std::uint8_t { nothing, marker, stack };

  void begin(const std::string& name);
  void read_event(std::string_view text);
  void read_named_event(std::string_view name, std::string_view text);
  bool read_system_call(std::string_view name, std::string_view text);
  bool read_graph(std::string_view text);
  void read_call(std::string_view text);
  void read_stack(const std::string& name);
  void read_marker(std::string_view text);

  RowBuilder& row_;
  Open open_ = Open::nothing;
  const LineHead* head_ = nullptr;
  std::unordered_map<Name, std::span<const Spelling>> spellings_;
};

}  // namespace tracebraid::ftrace
