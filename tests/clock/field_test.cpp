#include <gtest/gtest.h>

#include <numeric>
#include <set>

#include "clock/field_rig.hpp"
#include "clock/store/tape.hpp"
#include "match/align.hpp"

namespace tracebraid::clock {
namespace {

struct FieldScore {
  std::size_t events = 0;
  std::size_t tight = 0;  ///< Within the targets of the field rigs on five hops, or a few ticks.
  std::size_t outside = 0;
  std::string first_fault;

  void fault(std::string_view what, std::size_t source, Time when, Time error, std::int64_t bound) {
    if (outside++ == 0) {
      first_fault =
          (::testing::Message() << what << " of d" << source << " at " << when << " ns is " << error
                                << " ns off, with a bound of " << bound)
              .GetString();
    }
  }
};

FieldScore score_field_rig(const testing::FieldRig& rig) {
  constexpr std::int64_t tight_bound = 30'000'000;
  Workers workers(1);
  Diagnostics diagnostics;
  const Alignment alignment =
      match::align(rig.sources, rig.options, workers, diagnostics).alignment;
  FieldScore score;
  std::vector<std::pair<Time, Stamp>> stamps;
  for (std::uint32_t source = 0; source < rig.events.size(); ++source) {
    Serial serial = serial_of(0, 0);
    Time previous = no_time;
    for (auto [row, truth] : rig.events[source]) {
      alignment.maps[source][0]->place_events({&row, 1}, serial);
      const Time when = truth - rig.events[0][0].truth;
      if (std::exchange(previous, row.time) > row.time) {
        score.fault("an event out of order", source, when, row.time - truth, row.error);
      }
      if (row.error != no_bound && std::abs(row.time - truth) > row.error) {
        score.fault("an event", source, when, row.time - truth, row.error);
      }
      score.events += source != 0 ? 1 : 0;
      score.tight += source != 0 && row.error != no_bound && row.error < tight_bound ? 1 : 0;
      stamps.push_back({truth, {source, 0, {row.time, row.error}}});
    }
  }
  std::ranges::stable_sort(stamps, {}, [](const auto& stamp) { return stamp.first; });
  for (std::size_t i = 0, lag = 1; i + lag < stamps.size(); i += 5, lag = 1 + i % 97) {
    const auto& [then, a] = stamps[i];
    const auto& [now, b] = stamps[i + lag];
    const std::int64_t bound = alignment.error_between(a, b);
    if (const Time error = b.at.time - a.at.time - (now - then);
        bound != no_bound && std::abs(error) > bound) {
      score.fault("a time from an event", a.source, then - rig.events[0][0].truth, error, bound);
    }
  }
  for (const Message& message : alignment.messages) {
    const Time latency = alignment.place(message.to).time - alignment.place(message.from).time;
    if (latency < 0 && !alignment.rules[message.rule].simultaneous) {
      score.fault("a reversed message", message.from.source, 0, latency, 0);
    }
  }
  return score;
}

void expect_sound_field_rigs(std::uint64_t count, const std::set<std::uint64_t>& unsound = {}) {
  FieldScore total;
  for (std::uint64_t seed = 0; seed < count; ++seed) {
    const testing::FieldRig rig(seed);
    const FieldScore score = score_field_rig(rig);
    EXPECT_EQ(score.outside != 0, unsound.contains(seed))
        << "seed " << seed << ": " << score.first_fault << rig.faults;
    total.events += score.events;
    total.tight += score.tight;
  }
  // Bounds that claim nothing would hold too.
  EXPECT_GT(static_cast<double>(total.tight) / static_cast<double>(total.events), 0.85);
}

TEST(FieldRigs, EveryTrueTimeIsWithinItsBound) { expect_sound_field_rigs(3); }

// Takes a minute: clock_tests --gtest_also_run_disabled_tests
// The four that fail are known faults, which docs/clocks.md lists among its limits.
TEST(FieldRigs, DISABLED_AThousand) { expect_sound_field_rigs(1000, {52, 220, 233, 709}); }

TEST(Tape, SortsAndSeeksOnDisk) {
  const auto spool = std::make_shared<Spool>(Spool::block_bytes);
  constexpr std::uint64_t count = 50'000;
  std::vector<Tape<std::uint64_t>> runs;
  for (std::uint64_t run = 0; run < 5; ++run) {
    std::vector<std::uint64_t> items;
    for (std::uint64_t i = run; i < count; i += 5) {
      items.push_back(i * 7919 % count);
    }
    runs.push_back(Tape<std::uint64_t>::sorted(spool, items, std::less{}));
  }
  const auto tape = Tape<std::uint64_t>::merged(std::move(runs), std::less{});
  std::vector<std::uint64_t> expected(count - 4000);
  std::iota(expected.begin(), expected.end(), 4000);
  std::vector<std::uint64_t> read(expected.size());
  tape.read(4000, read);
  EXPECT_EQ(read, expected);

  auto cursor = tape.begin();
  for (const std::uint64_t wanted : {0U, 1U, 4095U, 4096U, 30'000U, 49'999U}) {
    cursor.skip_while([wanted](std::uint64_t item) { return item < wanted; });
    EXPECT_EQ(std::pair(*cursor, cursor.index()), std::pair(wanted, wanted));
  }
  cursor.skip_while([](std::uint64_t /*item*/) { return true; });
  EXPECT_TRUE(cursor.done());
}

}  // namespace
}  // namespace tracebraid::clock
