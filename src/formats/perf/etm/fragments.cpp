#include "formats/perf/etm/fragments.hpp"

#include <algorithm>
#include <map>

namespace tracebraid::perf {
namespace {

/// perf pads what it copies to a multiple of this many bytes.
constexpr std::uint64_t copy_alignment = 8;
/// On an axis that only counts, a byte of trace gets room for about as many instructions as it has.
constexpr std::uint64_t counts_per_byte = 16;

/// One ring buffer, of a CPU or of a thread.
class Ring {
public:
  std::vector<AuxLog::Copy> copies;
  std::vector<AuxLog::Written> written;
  std::vector<std::uint64_t> starts;

  std::uint64_t missing_bytes = 0;
  std::vector<std::uint64_t> losses;  ///< File offsets near them.

  void cut(bool is_framed, std::uint64_t last_time, std::vector<AuxFragment>& fragments) {
    std::ranges::stable_sort(copies, {}, &AuxLog::Copy::offset);
    std::ranges::stable_sort(written, {}, &AuxLog::Written::instant);
    std::ranges::sort(starts);
    used_.assign(copies.size(), 0);
    bool is_snapshot = false;
    for (const AuxLog::Written& stretch : written) {
      add(stretch, fragments);
      is_snapshot = is_snapshot || (stretch.record.flags & AuxRecord::overwrite) != 0;
    }
    // Snapshots repeat each other, so only elsewhere is the rest trace whose record was lost.
    for (std::size_t index = 0; index < copies.size() && !is_snapshot; ++index) {
      add_unannounced(
          index, copies[index].size,
          {{.cpu = copies[index].cpu,
            .thread = copies[index].cpu == Stamp::unknown ? copies[index].tid : Stamp::unknown,
            .end = last_time,
            .instant = Processes::never},
           is_framed},
          fragments);
    }
  }

private:
  /// The part of a stretch of the ring that one copy holds, in offsets of that copy.
  struct Held {
    std::size_t copy = 0;
    std::uint64_t begin = 0;
    std::uint64_t size = 0;
  };

  [[nodiscard]] Held largest_part(std::uint64_t begin, std::uint64_t end) const {
    const auto after = static_cast<std::size_t>(
        std::ranges::upper_bound(copies, begin, {}, &AuxLog::Copy::offset) - copies.begin());
    Held best;
    for (std::size_t index = after == 0 ? 0 : after - 1; index <= after && index < copies.size();
         ++index) {
      const AuxLog::Copy& copy = copies[index];
      const std::uint64_t first = std::max(begin, copy.offset);
      const std::uint64_t last = std::min(end, copy.offset + copy.size);
      if (last > first && last - first > best.size) {
        best = {index, first - copy.offset, last - first};
      }
    }
    return best;
  }

  /// The kernel logs each start of the unit, and the first since the last drain begins a fragment.
  [[nodiscard]] std::optional<std::uint64_t> start_before(std::uint64_t end) const {
    const auto start = std::ranges::lower_bound(starts, last_drain_.value_or(0));
    return start != starts.end() && *start <= end ? std::optional(*start) : last_drain_;
  }

  void add(const AuxLog::Written& stretch, std::vector<AuxFragment>& fragments) {
    const AuxRecord& record = stretch.record;
    const bool is_snapshot = (record.flags & AuxRecord::overwrite) != 0;
    const std::uint64_t begin =
        record.offset - (is_snapshot ? std::min(record.size, record.offset) : 0);
    const std::uint64_t end = is_snapshot ? record.offset : begin + std::min(record.size, ~begin);
    const Held held = largest_part(begin, end);
    const std::uint64_t time = stretch.stamp.time.value_or(0);
    AuxFragment found{{.range = {0, held.size},
                       .cpu = stretch.stamp.cpu,
                       .thread = stretch.stamp.tid,
                       .start = start_before(time),
                       .end = time,
                       .instant = stretch.instant},
                      (record.flags & AuxRecord::unframed) == 0};
    if (held.size != 0) {
      if (!is_snapshot) {
        AuxFragment before = found;
        before.fragment.thread = Stamp::unknown;
        add_unannounced(held.copy, held.begin, before, fragments);
      }
      used_[held.copy] = std::max(used_[held.copy], held.begin + held.size);
      found.fragment.range.offset = copies[held.copy].file_offset + held.begin;
    }
    missing_bytes += is_snapshot ? 0 : end - begin - held.size;
    last_drain_ = end != begin && stretch.stamp.time ? stretch.stamp.time : last_drain_;

    // A sink with frames wraps and keeps the end. TRBE stops, and keeps the start.
    const bool has_lost = (record.flags & (AuxRecord::truncated | AuxRecord::partial)) != 0;
    if (has_lost) {
      losses.push_back(found.fragment.range.offset);
    }
    found.fragment.follows_loss = held.size != end - begin || (has_lost && found.is_framed);
    fragments.push_back(found);
    if (has_lost && !found.is_framed) {
      found.fragment.range.size = 0;
      found.fragment.follows_loss = true;
      fragments.push_back(found);
    }
  }

  void add_unannounced(std::size_t copy, std::uint64_t end, AuxFragment like,
                       std::vector<AuxFragment>& fragments) const {
    if (end >= used_[copy] + copy_alignment) {
      like.fragment.range = {copies[copy].file_offset + used_[copy], end - used_[copy]};
      fragments.push_back(like);
    }
  }

  std::vector<std::uint64_t> used_;  ///< How far into each copy the fragments reach.
  std::optional<std::uint64_t> last_drain_;
};

std::map<std::int32_t, Ring> sort_into_rings(const AuxLog& log, bool is_by_thread) {
  std::map<std::int32_t, Ring> rings;
  for (const AuxLog::Copy& copy : log.copies) {
    rings[is_by_thread ? copy.tid : copy.cpu].copies.push_back(copy);
  }
  const auto ring_of = [&, is_single = rings.size() == 1](const Stamp& stamp) -> Ring& {
    const std::int32_t key = is_by_thread ? stamp.tid : stamp.cpu;
    return key == Stamp::unknown && is_single ? rings.begin()->second : rings[key];
  };
  for (const AuxLog::Written& stretch : log.written) {
    ring_of(stretch.stamp).written.push_back(stretch);
  }
  for (const Stamp& start : log.starts) {
    ring_of(start).starts.push_back(*start.time);
  }
  return rings;
}

void report_losses(const Ring& ring, const std::string& file, Diagnostics& diagnostics) {
  if (ring.missing_bytes != 0) {
    diagnostics.report({.code = "perf.missing_trace",
                        .file = file,
                        .lost_bytes = ring.missing_bytes,
                        .cause = "the kernel announced hardware trace that the file does not hold",
                        .advice = "Record with a larger AUX buffer, and let the recorder finish"});
  }
  if (!ring.losses.empty()) {
    diagnostics.report(
        {.code = "perf.lost_trace",
         .file = file,
         .offset = ring.losses[0] == 0 ? std::nullopt : std::optional(ring.losses[0]),
         .cause = "a buffer overflowed, and hardware trace was lost",
         .advice = "Record with a larger AUX buffer (perf record -m ,64M), or with a filter",
         .count = ring.losses.size()});
  }
}

}  // namespace

std::vector<AuxFragment> find_fragments(const AuxLog& log, std::optional<std::uint64_t> last_time,
                                        const std::string& file, Diagnostics& diagnostics) {
  const bool is_framed = std::ranges::none_of(log.written, [](const AuxLog::Written& stretch) {
    return (stretch.record.flags & AuxRecord::unframed) != 0;
  });
  const bool is_by_thread = std::ranges::count(log.copies, Stamp::unknown, &AuxLog::Copy::cpu) != 0;
  std::vector<AuxFragment> fragments;
  for (auto& [key, ring] : sort_into_rings(log, is_by_thread)) {
    ring.cut(is_framed, last_time.value_or(0), fragments);
    report_losses(ring, file, diagnostics);
  }
  for (AuxFragment& found : fragments) {
    found.is_of_thread = is_by_thread;
  }
  std::ranges::stable_sort(fragments, {},
                           [](const AuxFragment& found) { return found.fragment.instant; });
  if (!last_time) {
    std::uint64_t count = 0;
    for (AuxFragment& found : fragments) {
      found.fragment.start = count;
      found.fragment.end = count += found.fragment.range.size * counts_per_byte;
    }
  }
  return fragments;
}

}  // namespace tracebraid::perf
