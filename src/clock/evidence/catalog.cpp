#include "clock/evidence/catalog.hpp"

#include <fmt/core.h>

#include <map>
#include <numeric>
#include <set>

#include "base/escape.hpp"
#include "base/text.hpp"
#include "clock/fit/statistics.hpp"

namespace tracebraid::clock {
namespace {

constexpr Demand times_only{.values = false};

TimeSpan united(std::optional<TimeSpan> a, TimeSpan b) {
  return a ? TimeSpan{std::min(a->first, b.first), std::max(a->last, b.last)} : b;
}

}  // namespace

TimeSpan Member::span() const {
  ReadingSpan all = chunks.front().first;
  for (const auto& [readings, chunk] : chunks) {
    all.first = std::min(all.first, readings.first);
    all.last = std::max(all.last, readings.last);
  }
  return {nominal(all.first), nominal(std::max(all.first, all.last))};
}

Catalog::Catalog(Sources sources, const Options& options) : sources_(sources) {
  for (std::uint32_t source = 0; source < sources.size(); ++source) {
    add_source(source);
    reference_ = reference_ ? reference_ : main_member(source);
  }
  if (!options.reference.empty()) {
    reference_ = select(options.reference, "--reference");
  }
  join_identities();
  for (const auto& [a, b] : options.same_clocks) {
    join_readings(select(a, "--same-clock"), select(b, "--same-clock"));
  }
  join_global_clocks();
  if (reference_) {
    rebase(members_[*reference_].node, members_[*reference_].own_offset());
  }
  for (const Member& member : members_) {
    if (member.has_events()) {
      nodes_[member.node].span = united(nodes_[member.node].span, member.span());
    }
  }
  find_devices();
}

void Catalog::add_source(std::uint32_t source) {
  const SourceDescription& description = sources_[source]->description;
  first_member_.push_back(static_cast<MemberId>(members_.size()));
  std::map<std::string, unsigned> uses;
  for (ClockIndex index = 0; index < description.clocks.size(); ++index) {
    const Clock& clock = description.clocks[index];
    const auto id = static_cast<MemberId>(members_.size());
    const unsigned use = ++uses[clock.name];
    members_.push_back(
        {.source = source,
         .index = index,
         .clock = clock,
         .label = description.name + "/" + clock.name + (use > 1 ? fmt::format("#{}", use) : ""),
         .nominal = Nominal(clock),
         .node = id,
         .previous_epoch = member(source, clock.previous_epoch)});
    nodes_.push_back({{id}});
  }
  const std::vector<Chunk>& chunks = chunks_.emplace_back(sources_[source]->chunks(times_only));
  for (std::size_t chunk = 0; chunk < chunks.size(); ++chunk) {
    for (const ReadingSpan& span : chunks[chunk].spans) {
      if (const std::optional<MemberId> id = member(source, span.clock)) {
        members_[*id].chunks.emplace_back(span, chunk);
      }
    }
  }
}

void Catalog::rebase(NodeId node, Int128 distance) {
  for (const MemberId id : nodes_[node].members) {
    members_[id].nominal = members_[id].nominal.shifted(distance);
  }
}

void Catalog::join(MemberId a, MemberId b, bool by_own_time) {
  const NodeId kept = members_[a].node;
  const NodeId gone = members_[b].node;
  if (kept == gone) {
    return;
  }
  rebase(gone, by_own_time ? Int128{members_[b].own_offset()} - members_[a].own_offset()
                           : members_[a].nominal.origin() - members_[b].nominal.origin());
  for (const MemberId id : std::exchange(nodes_[gone].members, {})) {
    members_[id].node = kept;
    nodes_[kept].members.push_back(id);
  }
}

void Catalog::join_identities() {
  std::map<std::string, MemberId> first_with;
  for (MemberId id = 0; id < members_.size(); ++id) {
    if (const Member& member = members_[id];
        !member.clock.identity.empty() && !member.previous_epoch) {
      join(first_with.try_emplace(member.clock.identity, id).first->second, id, true);
    }
  }
}

void Catalog::join_readings(MemberId a, MemberId b) {
  // The two count the same ticks, so the one that knows their rate tells the other.
  const bool a_knows =
      members_[a].clock.unit == Clock::Unit::time &&
      (members_[b].clock.unit != Clock::Unit::time || !members_[a].nominal.in_nanoseconds());
  const Clock& known = members_[a_knows ? a : b].clock;
  Member& other = members_[a_knows ? b : a];
  const bool is_a_guess = other.clock.unit != Clock::Unit::time ||
                          (other.clock.global_id && known.global_id == other.clock.global_id);
  if (is_a_guess) {
    const Time offset = other.own_offset();
    other.clock.unit = known.unit;
    other.clock.frequency = known.frequency;
    other.nominal = Nominal(other.clock).shifted(-Int128{offset});
  }

  // Where both state an origin, each keeps it. Otherwise it is their readings that are equal.
  const auto has_origin = [&](MemberId id) {
    return members_[id].clock.absolute || Nominal(members_[id].clock).origin() != 0;
  };
  join(a, b, has_origin(a) && has_origin(b));
}

void Catalog::join_global_clocks() {
  // Lower numbers are Perfetto's built-in and sequence clocks, of which each machine has its own.
  constexpr std::uint32_t first_global_id = 128;
  std::map<std::uint32_t, std::set<MemberId>> holders;
  for (std::uint32_t source = 0; source < sources_.size(); ++source) {
    for (const Snapshot& snapshot : sources_[source]->description.snapshots) {
      for (const ClockReading& reading : snapshot.readings) {
        const std::optional<MemberId> id = member(source, reading.clock);
        if (id && members_[*id].clock.global_id >= first_global_id) {
          holders[*members_[*id].clock.global_id].insert(*id);
        }
      }
    }
  }
  for (MemberId id = 0; id < members_.size(); ++id) {
    const Member& claimant = members_[id];
    const auto found = holders.find(claimant.clock.global_id.value_or(0));
    if (found == holders.end() || found->second.contains(id) || claimant.previous_epoch ||
        claimant.clock.unit == Clock::Unit::work) {
      continue;
    }
    const MemberId holder = *found->second.begin();
    const auto is_joined = [&](MemberId other) { return members_[other].node == claimant.node; };
    if (found->second.size() == 1 && members_[holder].source != claimant.source) {
      join_readings(id, holder);
      if (Member& held = members_[holder]; held.clock.name == std::to_string(found->first)) {
        held.label.replace(held.label.rfind(held.clock.name), held.clock.name.size(),
                           claimant.clock.name);
        held.clock.name = claimant.clock.name;
      }
    } else if (found->second.size() > 1 && std::ranges::none_of(found->second, is_joined)) {
      remarks_.push_back(
          {.code = "clock.several_holders",
           .cause = fmt::format("{} could be {} or {}, so it is taken for neither", claimant.label,
                                members_[holder].label, members_[*found->second.rbegin()].label),
           .advice = "Say which with --same-clock"});
    }
  }
}

void Catalog::find_devices() {
  std::vector<MemberId> parents(members_.size());
  std::iota(parents.begin(), parents.end(), 0);
  const auto root = [&](MemberId id) {
    for (; parents[id] != id; id = parents[id]) {
      parents[id] = parents[parents[id]];
    }
    return id;
  };
  const auto tie = [&](std::optional<MemberId> a, std::optional<MemberId> b) {
    if (a && b) {
      parents[root(*a)] = root(*b);
    }
  };
  std::map<std::pair<NodeId, std::uint32_t>, MemberId> first_of_node;
  for (MemberId id = 0; id < members_.size(); ++id) {
    tie(id, members_[id].previous_epoch);
    tie(id, first_of_node.try_emplace({members_[id].node, members_[id].source}, id).first->second);
  }
  for (std::uint32_t source = 0; source < sources_.size(); ++source) {
    for (const Snapshot& snapshot : sources_[source]->description.snapshots) {
      for (const ClockReading& reading : snapshot.readings) {
        tie(member(source, reading.clock), member(source, snapshot.readings[0].clock));
      }
    }
  }
  for (MemberId id = 0; id < members_.size(); ++id) {
    members_[id].device = root(id);
  }
}

std::optional<MemberId> Catalog::member(std::uint32_t source, ClockIndex index) const {
  const bool exists = index < sources_[source]->description.clocks.size();
  return exists ? std::optional(first_member_[source] + index) : std::nullopt;
}

std::optional<MemberId> Catalog::main_member(std::uint32_t source) const {
  const std::optional<MemberId> main = member(source, sources_[source]->description.main_clock);
  return main ? main : member(source, 0);
}

std::optional<std::uint32_t> Catalog::find_source(std::string_view name) const {
  for (std::uint32_t source = 0; source < sources_.size(); ++source) {
    if (sources_[source]->description.name == name) {
      return source;
    }
  }
  return std::nullopt;
}

std::uint32_t Catalog::require_source(std::string_view name, std::string_view option) const {
  if (const std::optional<std::uint32_t> source = find_source(name)) {
    return *source;
  }
  std::vector<std::string> names;
  for (const std::unique_ptr<Source>& source : sources_) {
    names.push_back(source->description.name);
  }
  throw UsageError(printable(fmt::format("{}: no source is named '{}'. The sources are: {}", option,
                                         name, tracebraid::join(names, ", "))));
}

MemberId Catalog::select(std::string_view text, std::string_view option) const {
  // Both a source's name and a clock's may hold a slash.
  std::size_t end = text.size();
  while (!find_source(text.substr(0, end)) && end > 0 && text.rfind('/', end - 1) != text.npos) {
    end = text.rfind('/', end - 1);
  }
  const std::uint32_t source = require_source(text.substr(0, end), option);
  const std::optional<MemberId> main = main_member(source);
  const std::string wanted = lower_case(text.substr(std::min(end + 1, text.size())));
  if (main && wanted.empty()) {
    return *main;
  }
  std::vector<std::string> labels;
  for (ClockIndex index = 0; member(source, index); ++index) {
    const Member& candidate = members_[*member(source, index)];
    const std::optional<std::uint32_t> number = candidate.clock.global_id;
    if (lower_case(candidate.label.substr(end + 1)) == wanted ||
        (number && parse_unsigned(wanted) == *number)) {
      return *member(source, index);
    }
    labels.push_back(candidate.label);
  }
  throw UsageError(printable(fmt::format(
      "{}: there is no clock '{}'. That source has: {}", option, text,
      labels.empty() ? "none" : tracebraid::join(nearest_names(text, labels, 12), ", "))));
}

FitClock Catalog::describe(MemberId id) const {
  // Linux's coarse clocks move once in a scheduler tick.
  constexpr double longest_jiffy = 1e7;
  const Member& member = members_[id];
  const std::string name = lower_case(member.clock.name);
  const bool slewed = name == "monotonic" || name == "boottime" || name == "realtime";
  const bool coarse = name == "monotonic_coarse" || name == "realtime_coarse";
  FitClock described{.label = member.label,
                     .resolution = coarse ? longest_jiffy : 1,
                     .stated_rate = false,
                     .kernel = slewed || coarse || name == "monotonic_raw",
                     .slewed = slewed || coarse};
  for (const MemberId same : nodes_[member.node].members) {
    const Member& other = members_[same];
    const Time tick = other.nominal.duration(std::max<std::uint64_t>(other.clock.precision, 1));
    described.resolution = std::max(described.resolution, static_cast<double>(tick));
    described.stated_rate = described.stated_rate || other.clock.unit == Clock::Unit::time;
  }
  described.find_silence = [this, node = member.node](TimeSpan window, Time length) {
    return find_silence(node, window, length);
  };
  return described;
}

void Catalog::scan(std::uint32_t source, std::size_t chunk,
                   const std::function<bool(const Row&)>& visit) const {
  Diagnostics left_for_the_main_pass;
  const std::unique_ptr<Decoder> decoder =
      sources_[source]->open(chunks_[source][chunk], times_only, left_for_the_main_pass);
  Batch batch;
  for (bool more = true; more; batch.clear()) {
    more = decoder->decode(batch);
    for (const Row& row : batch.rows) {
      more = (row.type->is_synthetic() || visit(row)) && more;
    }
  }
}

std::optional<TimeSpan> Catalog::events_in(const Member& member, std::size_t chunk) const {
  const auto [entry, is_new] = scanned_.try_emplace({member.source, chunk});
  std::map<ClockIndex, ReadingSpan>& spans = entry->second;
  if (is_new) {
    scan(member.source, chunk, [&](const Row& row) {
      ReadingSpan& span =
          spans.try_emplace(row.clock, ReadingSpan{row.clock, row.reading, row.reading})
              .first->second;
      span = {row.clock, std::min(span.first, row.reading), std::max(span.last, row.reading)};
      return true;
    });
  }
  const auto own = spans.find(member.index);
  if (own == spans.end()) {
    return std::nullopt;
  }
  return TimeSpan{member.nominal(own->second.first), member.nominal(own->second.last)};
}

std::optional<Time> Catalog::first_event(MemberId id) const {
  const Member& member = members_[id];
  auto chunks = member.chunks;
  std::ranges::sort(chunks, {}, [](const auto& chunk) { return chunk.first.first; });
  std::optional<Time> first;
  for (const auto& [readings, chunk] : chunks) {
    if (first && member.nominal(readings.first) >= *first) {
      break;
    }
    if (!member.previous_epoch) {  // Its events come first in the chunk, so the rest can be left.
      scan(member.source, chunk, [&](const Row& row) {
        if (row.clock == member.index) {
          first = std::min(first.value_or(end_of_time), member.nominal(row.reading));
        }
        return row.clock != member.index;
      });
    } else if (const std::optional<TimeSpan> span = events_in(member, chunk)) {
      first = std::min(first.value_or(end_of_time), span->first);
    }
  }
  return first;
}

std::optional<Time> Catalog::last_event(MemberId id) const {
  const Member& member = members_[id];
  auto chunks = member.chunks;
  std::ranges::sort(chunks, std::greater{}, [](const auto& chunk) { return chunk.first.last; });
  std::optional<Time> last;
  for (const auto& [readings, chunk] : chunks) {
    if (last && member.nominal(readings.last) <= *last) {
      break;
    }
    if (const std::optional<TimeSpan> span = events_in(member, chunk)) {
      last = std::max(last.value_or(no_time), span->last);
    }
  }
  return last;
}

std::optional<TimeSpan> Catalog::find_silence(NodeId node, TimeSpan window, Time length) const {
  std::vector<Time> times{window.first, window.last};
  for (const MemberId id : nodes_[node].members) {
    const Member& member = members_[id];
    for (const auto& [readings, chunk] : member.chunks) {
      if (window.overlaps({member.nominal(readings.first), member.nominal(readings.last)})) {
        scan(member.source, chunk, [&](const Row& row) {
          if (row.clock == member.index && window.contains(member.nominal(row.reading))) {
            times.push_back(member.nominal(row.reading));
          }
          return true;
        });
      }
    }
  }
  std::ranges::sort(times);
  std::optional<TimeSpan> silence;
  for (std::size_t i = 1; i < times.size(); ++i) {
    if (minus(times[i], times[i - 1]) >= static_cast<double>(length)) {
      silence = united(silence, {times[i - 1], times[i]});
    }
  }
  return silence;
}

}  // namespace tracebraid::clock
