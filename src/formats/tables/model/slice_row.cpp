#include "formats/tables/model/slice_row.hpp"

#include <algorithm>

namespace tracebraid::tables {
namespace {

/// It wraps, and is its own inverse: `step(base, step(base, number))` is `number`.
template <typename Number>
std::int64_t step(Number base, std::int64_t number) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(base) -
                                   static_cast<std::uint64_t>(number));
}

std::int64_t duration_of(const SliceRow& row) { return row.end ? step(*row.end, row.begin) : 0; }

}  // namespace

void SliceBlockWriter::add(const SliceRow& row) {
  const auto id = static_cast<std::int64_t>(row.id);
  out_(step(last_.begin, row.begin), row.end.has_value(),
       step(row.begin, row.end.value_or(row.begin)), row.error, row.depth, row.thread + 1,
       step(last_.id, id), row.parent == meaning::no_slice ? 0 : row.id - row.parent,
       step(duration_of(row), row.self), step(duration_of(row), row.active),
       step(row.self, row.self_active));
  add_text(row.source, last_places_[0]);
  add_text(row.track, last_places_[1]);
  add_text(row.name, last_places_[2]);
  add_text(row.args, last_places_[3]);
  last_.begin = row.begin;
  last_.id = row.id;
  span_ = {std::min(span_.first, row.begin), std::max(span_.last, row.begin)};
}

/// 0 is the place that this column had last. Otherwise comes the place, and whether new text for it
/// follows.
void SliceBlockWriter::add_text(std::string_view text, std::size_t& place) {
  const auto is_at = [&](std::size_t at) {
    return bytes().substr(recent_[at].offset, recent_[at].size) == text;
  };
  if (is_at(place)) {
    out_(0U);
    return;
  }
  place = std::hash<std::string_view>()(text) % recent_texts;
  if (is_at(place)) {
    out_(2 * place + 2);
  } else {
    out_(2 * place + 3, text);
    recent_[place] = {bytes().size() - text.size(), text.size()};
  }
}

void SliceBlockWriter::clear() {
  out_.clear();
  last_ = {};
  span_ = {end_of_time, no_time};
  recent_ = {};
  last_places_ = {};
}

std::optional<std::vector<SliceRow>> read_slice_block(std::string_view bytes, TimeSpan window) {
  cache::Unpacker<> in(bytes);
  std::array<std::string_view, SliceBlockWriter::recent_texts> recent;
  std::array<std::size_t, 4> last_places{};
  const auto number = [&] { return in.next<std::int64_t>(); };
  const auto text = [&](std::size_t& place) {
    if (const auto code = in.next<std::size_t>(); code != 0) {
      place = code / 2 - 1;
      cache::Unpacker<>::require(place < recent.size());
      recent[place] = code % 2 != 0 ? in.next<std::string_view>() : recent[place];
    }
    return recent[place];
  };

  std::vector<SliceRow> rows;
  try {
    for (SliceRow row; !in.is_at_end();) {
      row.begin = step(row.begin, number());
      const bool has_end = in.next<bool>();
      const Time end = step(row.begin, number());
      row.end = has_end ? std::optional(end) : std::nullopt;
      in(row.error, row.depth, row.thread);
      --row.thread;
      row.id = static_cast<meaning::SliceId>(step(row.id, number()));
      const auto to_parent = in.next<meaning::SliceId>();
      row.parent = to_parent == 0 ? meaning::no_slice : row.id - to_parent;
      row.self = step(duration_of(row), number());
      row.active = step(duration_of(row), number());
      row.self_active = step(row.self, number());
      row.source = text(last_places[0]);
      row.track = text(last_places[1]);
      row.name = text(last_places[2]);
      row.args = text(last_places[3]);
      if (window.contains(row.begin)) {
        rows.push_back(row);
      }
    }
  } catch (const cache::Malformed&) {
    return std::nullopt;
  }
  return rows;
}

}  // namespace tracebraid::tables
