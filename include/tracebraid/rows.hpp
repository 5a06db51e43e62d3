#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tracebraid {

// Not part of the API.
namespace tables {
struct OpenTable;
}

/// One pass over a table, for a program that has no Arrow library:
///
///     for (Rows stay = timeline.rows("sched"); stay.next();) {
///       use(stay.text("thread"), stay.integer("dur"));
///     }
///
/// An accessor reads the row that `next` has moved to, and gives none for a null. It throws
/// UsageError if there is no such row or column, or the column has another type. A text lasts until
/// `next`.
class Rows {
public:
  Rows(Rows&& other) noexcept;
  Rows& operator=(Rows&& other) noexcept;
  ~Rows();

  [[nodiscard]] std::vector<std::string> columns() const;
  /// Moves to the next row, or to the first. False after the last.
  [[nodiscard]] bool next();

  /// Integers, and booleans as 0 or 1.
  [[nodiscard]] std::optional<std::int64_t> integer(std::string_view column) const;
  [[nodiscard]] std::optional<double> real(std::string_view column) const;
  /// Text and JSON.
  [[nodiscard]] std::optional<std::string_view> text(std::string_view column) const;
  /// A list, such as a sample's `stack`. Empty for a null.
  [[nodiscard]] std::vector<std::string_view> texts(std::string_view column) const;

private:
  friend class Timeline;
  struct Cursor;
  explicit Rows(tables::OpenTable table);

  std::unique_ptr<Cursor> cursor_;
};

}  // namespace tracebraid
