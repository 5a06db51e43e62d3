#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "base/cache/packing.hpp"
#include "meaning/activity.hpp"

namespace tracebraid::tables {

/// A slice with all that its columns show, so that it needs no model.
struct SliceRow {
  Time begin = no_time;
  std::optional<Time> end;
  std::int64_t error = no_bound;
  std::string_view source;
  std::string_view track;
  std::string_view name;
  std::string_view args;  ///< Empty unless they were asked for.
  std::uint32_t depth = 0;
  meaning::ThreadId thread = meaning::no_thread;
  meaning::SliceId id = meaning::no_slice;
  meaning::SliceId parent = meaning::no_slice;
  std::int64_t self = 0;
  std::int64_t active = 0;
  std::int64_t self_active = 0;
};

/// Packs rows into one block of the index, in about 20 bytes each: numbers count from one that is
/// near them, and a text that has just come goes by its place among the recent ones.
class SliceBlockWriter {
public:
  void add(const SliceRow& row);
  void clear();

  [[nodiscard]] std::string_view bytes() const { return out_.bytes(); }
  /// Covers the begins of its rows.
  [[nodiscard]] TimeSpan span() const { return span_; }

  static constexpr std::size_t recent_texts = 1024;

private:
  /// In the block's bytes.
  struct Extent {
    std::size_t offset = 0;
    std::size_t size = 0;
  };

  void add_text(std::string_view text, std::size_t& place);

  cache::Packer<> out_;
  SliceRow last_;
  TimeSpan span_{end_of_time, no_time};
  std::array<Extent, recent_texts> recent_{};
  std::array<std::size_t, 4> last_places_{};  // By column.
};

/// The rows of a block that begin in `window`. Their texts point into `bytes`. Nothing if it is
/// malformed.
[[nodiscard]] std::optional<std::vector<SliceRow>> read_slice_block(std::string_view bytes,
                                                                    TimeSpan window);

}  // namespace tracebraid::tables
