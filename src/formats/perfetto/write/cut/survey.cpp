#include "formats/perfetto/write/cut/survey.hpp"

#include <algorithm>
#include <deque>

#include "formats/perfetto/read/state/item_lists.hpp"
#include "formats/perfetto/write/cut/sweep.hpp"
#include "formats/perfetto/write/payloads.hpp"

namespace tracebraid::perfetto::relay {
namespace {

using namespace reader;

/// The first position of each descriptor, by its recording and a hash of its content.
using Descriptors = std::map<std::pair<std::uint32_t, std::size_t>, std::uint64_t>;

constexpr auto is_earlier = [](const Mark& mark, const Mark& other) {
  return std::tie(mark.time, mark.item) < std::tie(other.time, other.item);
};

/// Whether the Rewriter may keep some of it, whatever its time.
bool is_timeless(const Envelope& envelope) {
  if (role_of(envelope.kind) == Role::description || envelope.kind == payload::power_rails ||
      envelope.kind == payload::streaming_profile) {
    return true;
  }
  for (ProtoReader in(envelope.payload); in.next();) {
    if (is_definition(envelope.kind, in.field())) {
      return true;
    }
  }
  return false;
}

class ChunkSurvey {
public:
  ChunkSurvey(const Relay& relay, const ChunkIndex& chunk, ChunkOutline& outline)
      : job(relay.braid().workers().start([this, &relay, &chunk, &outline] {
          Retimer retime(relay);
          for (ChunkWalker walker(relay.index(), chunk); walker.next();) {
            add_marks(walker, retime, marks);
            add_to_outline(walker, retime, outline);
          }
          outline.has_standing_bundles |=
              chunk.loss || std::ranges::count(chunk.spans, no_clock, &ReadingSpan::clock) != 0;
          std::ranges::stable_sort(marks, is_earlier);
        })) {}

  std::vector<Mark> marks;
  Descriptors descriptors;
  Job job;  // Last, since it fills the others.

private:
  void add_to_outline(Walker& walker, Retimer& retime, ChunkOutline& outline) {
    const Packet& packet = walker.packet();
    const Envelope& envelope = *packet.envelope;
    outline.has_state |= envelope.changes_state();
    outline.has_standing_packets |= packet.follows_lost_clearing();
    outline.has_standing_bundles |= packet.is_malformed;
    switch (envelope.kind) {
      case payload::clock_snapshot:
      case payload::remote_clock_sync:
      case payload::android_log:
      case payload::track_event: break;
      case payload::ftrace:
        outline.has_standing_bundles |=
            walker.bundle().has_descriptors || walker.task_before().cpu_is_new;
        break;
      case payload::track_descriptor:
        outline.has_state = true;
        if (!packet.lacks_state) {
          descriptors.try_emplace(
              {packet.sequence->recording, std::hash<std::string_view>()(envelope.payload)},
              packet.position);
        }
        break;
      default:
        outline.has_standing_packets |= is_timeless(envelope);
        add_sample_times(walker, retime, outline);
    }
  }

  static void add_sample_times(Walker& walker, Retimer& retime, ChunkOutline& outline) {
    const Packet& packet = walker.packet();
    const ItemList* list = item_list_of(packet.envelope->kind);
    std::vector<Stamp> stamps = list != nullptr ? item_stamps(walker, *list) : std::vector<Stamp>();
    if (stamps.empty()) {
      stamps.push_back(packet.stamp);
    }
    for (const Stamp& stamp : stamps) {
      const Time time = retime(stamp, packet.position, NoRoute::retry_at_end);
      outline.has_standing_packets |= time == no_time;
      outline.samples = {std::min(outline.samples.first, time),
                         std::max(outline.samples.last, time)};
    }
  }
};

}  // namespace

/// Takes chunks in the order of their first times, so only the marks of those that overlap wait.
Outline survey(const Relay& relay, TakeReach take_reach) {
  const std::deque<ChunkIndex>& chunks = relay.index().chunks;
  std::vector<std::pair<Time, std::size_t>> order;
  for (std::size_t number = 0; number < chunks.size(); ++number) {
    order.emplace_back(relay.span_of(chunks[number]).first, number);
  }
  std::ranges::sort(order);

  Outline outline{std::vector<ChunkOutline>(chunks.size())};
  Sweep sweep(std::move(take_reach));
  Descriptors descriptors;
  std::vector<Mark> waiting;
  std::vector<Mark> merged;
  std::deque<ChunkSurvey> ahead;
  const std::size_t most_ahead = std::size_t{4} * relay.braid().workers().size();
  for (std::size_t next = 0; next < order.size(); ++next, ahead.pop_front()) {
    while (ahead.size() < std::min(most_ahead, order.size() - next)) {
      const std::size_t number = order[next + ahead.size()].second;
      ahead.emplace_back(relay, chunks[number], outline.chunks[number]);
    }
    ahead.front().job.wait();
    for (const auto& [content, position] : ahead.front().descriptors) {
      std::uint64_t& first = descriptors.try_emplace(content, position).first->second;
      first = std::min(first, position);
    }
    merged.clear();
    std::ranges::merge(waiting, ahead.front().marks, std::back_inserter(merged), is_earlier);
    auto mark = merged.begin();
    for (; mark != merged.end() && (next + 1 == order.size() || mark->time < order[next + 1].first);
         ++mark) {
      sweep.take(*mark);
    }
    waiting.assign(mark, merged.end());
  }
  sweep.finish();

  outline.lost_ends = std::move(sweep.lost_ends);
  for (const auto& descriptor : descriptors) {
    outline.new_descriptors.insert(descriptor.second);
  }
  return outline;
}

}  // namespace tracebraid::perfetto::relay
