#include "hardware/capture/shares.hpp"

#include <algorithm>

#include "hardware/capture/frames.hpp"

namespace tracebraid::coresight {

FragmentCensus::FragmentCensus(const TraceBuffer& buffer, Diagnostics& diagnostics) {
  std::optional<FrameReader> frames;
  if (buffer.framing != Framing::raw) {
    frames.emplace(buffer, &diagnostics);
  }
  if (!buffer.fragments) {
    totals_ = frames ? count_bytes_by_id(*frames) : BytesById{buffer.size()};
    return;
  }
  for (std::size_t index = 0; index < buffer.fragments->size(); ++index) {
    const Fragment& fragment = (*buffer.fragments)[index];
    losses_ += fragment.follows_loss ? 1 : 0;
    if (frames) {
      frames->restart(fragment.range);
    }
    const BytesById counts = frames ? count_bytes_by_id(*frames) : BytesById{fragment.range.size};
    for (std::size_t id = 0; id < counts.size(); ++id) {
      if (counts[id] != 0) {
        totals_[id] += counts[id];
        counts_[static_cast<std::uint8_t>(id)].push_back({index, counts[id], losses_});
      }
    }
  }
}

std::vector<Share> FragmentCensus::shares_of(const TraceBuffer& buffer, std::uint8_t id,
                                             const Hosting& hosting) const {
  std::vector<Share> shares;
  const std::vector<Count>& counts = counts_.at(id);
  std::optional<std::uint64_t> earliest = hosting.host->trace_start;
  for (std::size_t index = 0; index < counts.size(); ++index) {
    const Fragment& fragment = (*buffer.fragments)[counts[index].fragment];
    // A sink that several CPUs share is drained by one, whose thread and start are not the others'.
    const bool is_own = fragment.cpu == unknown_id || fragment.cpu == hosting.cpu;
    earliest = is_own ? std::max(earliest, fragment.start) : earliest;
    const std::size_t next_losses = index + 1 < counts.size() ? counts[index + 1].losses : losses_;
    shares.push_back({.range = fragment.range,
                      .bytes = counts[index].bytes,
                      .start = earliest,
                      .end = std::max(fragment.end, earliest.value_or(0)),
                      .instant = fragment.instant,
                      .thread = is_own ? fragment.thread : unknown_id,
                      .ends_in_loss = next_losses != counts[index].losses});
    earliest = shares.back().end;
  }
  return shares;
}

}  // namespace tracebraid::coresight
