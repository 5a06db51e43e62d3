#include "clock/evidence/catalog.hpp"

#include <fmt/core.h>

#include <cassert>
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

/// What tells the `use`th clock of one name in a source from the first.
std::string label_of(const SourceDescription& source, ClockIndex index, unsigned use) {
  const Clock& clock = source.clocks[index];
  const std::string plain = source.name + "/" + clock.name;
  if (use == 1 || clock.previous_epoch != no_clock) {
    return use == 1 ? plain : fmt::format("{}#{}", plain, use);
  }
  const auto is_namesake = [&](const Clock& other) {
    return other.name == clock.name && other.machine == clock.machine;
  };
  const bool machine_tells =
      !clock.machine.empty() &&
      std::ranges::none_of(std::span(source.clocks).first(index), is_namesake);
  return machine_tells ? plain + "@" + clock.machine : fmt::format("{}@trace{}", plain, use);
}

/// A wall clock minus the clock `index`, in nanoseconds, if a snapshot of the source has both.
std::optional<double> wall_offset(const SourceDescription& source, ClockIndex index) {
  for (const Snapshot& snapshot : source.snapshots) {
    const auto own = std::ranges::find(snapshot.readings, index, &ClockReading::clock);
    for (const auto [clock, reading] : snapshot.readings) {
      if (own != snapshot.readings.end() && clock < source.clocks.size() &&
          source.clocks[clock].absolute) {
        return minus(Nominal(source.clocks[clock])(reading),
                     Nominal(source.clocks[index])(own->reading));
      }
    }
  }
  return std::nullopt;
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
  // Two boards can have one host name, and a user who gives evidence may know that they do.
  if (options.matches.empty() && options.offsets.empty()) {
    join_kernel_clocks();
  }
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
         .label = label_of(description, index, use),
         .former_label = use > 1 ? fmt::format("{}/{}#{}", description.name, clock.name, use) : "",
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

bool Catalog::may_be_one_boot(MemberId a, MemberId b) const {
  // Wall clocks that are set by hand, or by a time daemon between two recordings, move by less.
  constexpr double wall_clocks_agree_ns = 1e9;
  const auto wall_offset_of = [&](MemberId id) {
    return wall_offset(sources_[members_[id].source]->description, members_[id].index);
  };
  const auto own_span = [&](MemberId id) {
    const TimeSpan span = members_[id].span();
    const Int128 origin = members_[id].nominal.origin();
    return TimeSpan{saturated(span.first - origin), saturated(span.last - origin)};
  };
  const std::optional<double> one = wall_offset_of(a);
  const std::optional<double> other = wall_offset_of(b);
  return own_span(a).overlaps(own_span(b)) &&
         (!one || !other || std::abs(*one - *other) < wall_clocks_agree_ns);
}

void Catalog::join_kernel_clocks() {
  std::map<std::pair<std::string, std::string>, MemberId> first_with;
  for (MemberId id = 0; id < members_.size(); ++id) {
    const Member& member = members_[id];
    const Clock& clock = member.clock;
    if (clock.kind == Clock::Kind::counter || clock.absolute || !member.has_events() ||
        member.previous_epoch || !names_a_machine(clock)) {
      continue;
    }
    const MemberId first =
        first_with.try_emplace({clock.machine, lower_case(clock.name)}, id).first->second;
    if (members_[first].source != member.source && members_[first].node != member.node &&
        may_be_one_boot(first, id)) {
      join_readings(first, id);
      remarks_.push_back(
          {.severity = Severity::note,
           .code = "clock.same_kernel",
           .cause = fmt::format("{} and {} are taken for one clock, since both are of the "
                                "machine '{}' and their times overlap",
                                members_[first].label, member.label, clock.machine),
           .advice = "If two machines have that name, relate them with --match or --offset"});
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
    const auto is_wanted = [&](const std::string& label) {
      return !label.empty() && lower_case(label.substr(end + 1)) == wanted;
    };
    if (is_wanted(candidate.label) || is_wanted(candidate.former_label) ||
        (number && parse_unsigned(wanted) == *number)) {
      return *member(source, index);
    }
    labels.push_back(candidate.label);
  }
  throw UsageError(printable(fmt::format(
      "{}: there is no clock '{}'. That source has: {}", option, text,
      labels.empty() ? "none" : tracebraid::join(nearest_names(text, labels, 12), ", "))));
}

double Catalog::resolution(MemberId id) const {
  Time longest = 1;
  for (const MemberId same : nodes_[members_[id].node].members) {
    longest = std::max(longest, members_[same].nominal.duration(members_[same].tick()));
  }
  return static_cast<double>(longest);
}

double Catalog::wrap_period(NodeId node) const {
  Time period = 0;
  for (const MemberId id : nodes_[node].members) {
    period = std::max(period, members_[id].nominal.duration(members_[id].clock.wrap_period));
  }
  return static_cast<double>(period);
}

FitClock Catalog::describe(MemberId id) const {
  const NodeId node = members_[id].node;
  const auto states_rate = [&](MemberId same) {
    return members_[same].clock.unit == Clock::Unit::time;
  };
  return {.label = members_[id].label,
          .resolution = resolution(id),
          .stated_rate = std::ranges::any_of(nodes_[node].members, states_rate),
          .kind = members_[id].clock.kind,
          .wrap_period = wrap_period(node),
          .events = nodes_[node].span,
          .find_silences = [this, node](TimeSpan window, Time length) {
            return find_silences(node, window, length);
          }};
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

std::vector<TimeSpan> Catalog::find_silences(NodeId node, TimeSpan window, Time length) const {
  assert(length > 0);
  // No such silence fits inside one bin, so only each bin's first and last event count.
  std::map<std::uint64_t, TimeSpan> bins;
  const auto add = [&](Time time) {
    const auto bin = static_cast<std::uint64_t>(Int128{time} - window.first) / length;
    TimeSpan& span = bins.try_emplace(bins.end(), bin, TimeSpan{time, time})->second;
    span = united(span, {time, time});
  };
  for (const MemberId id : nodes_[node].members) {
    const Member& member = members_[id];
    for (const auto& [readings, chunk] : member.chunks) {
      if (window.overlaps({member.nominal(readings.first), member.nominal(readings.last)})) {
        scan(member.source, chunk, [&](const Row& row) {
          if (row.clock == member.index && window.contains(member.nominal(row.reading))) {
            add(member.nominal(row.reading));
          }
          return true;
        });
      }
    }
  }
  add(std::max(window.first, window.last));
  std::vector<TimeSpan> silences;
  Time previous = window.first;
  for (const auto& [bin, span] : bins) {
    if (minus(span.first, previous) >= static_cast<double>(length)) {
      silences.push_back({previous, span.first});
    }
    previous = span.last;
  }
  return silences;
}

}  // namespace tracebraid::clock
