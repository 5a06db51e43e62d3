#include "pipeline/merger.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "match/align.hpp"
#include "support/scripted_source.hpp"

namespace tracebraid {
namespace {

/// One scripted source on its own clock.
class ScriptedBraid final : public Braid {
public:
  ScriptedBraid(std::unique_ptr<Source> source, unsigned threads) : workers_(threads) {
    sources_.push_back(std::move(source));
    alignment_ = match::align(sources_, options_, workers_, diagnostics_).alignment;
  }

  const Options& options() const override { return options_; }
  std::span<const std::unique_ptr<Source>> sources() const override { return sources_; }
  const Alignment& alignment() const override { return alignment_; }
  const Selection& selection() const override { return selection_; }
  TimeSpan extent() const override { return {}; }
  Workers& workers() const override { return workers_; }
  Diagnostics& diagnostics() const override { return diagnostics_; }
  std::unique_ptr<OrderedEvents> in_order(const Selection& selection) const override {
    return merge_in_order(*this, selection, diagnostics_);
  }
  void in_any_order(const Selection& /*selection*/,
                    const std::function<void(const Batch&, unsigned)>& /*visit*/) const override {
    FAIL() << "merging needs no unordered pass";
  }

private:
  Options options_;
  mutable Workers workers_;
  mutable Diagnostics diagnostics_;
  std::vector<std::unique_ptr<Source>> sources_;
  Alignment alignment_;
  Selection selection_{.sources = {true}};
};

using Seen = std::vector<std::pair<Time, std::string>>;

struct Script {
  std::unique_ptr<testing::ScriptedSource> source =
      std::make_unique<testing::ScriptedSource>("script");
  const EventClass& type =
      source->declare({.name = "event", .fields = {{"words", array_of(plain_type(Kind::text))}}});
  Seen events;

  /// Each event carries its serial number in nested text, which a spill has to copy.
  void add(Batch& chunk, Time time, std::size_t padding = 0) {
    const std::string serial = std::to_string(events.size()) + std::string(padding, '.');
    const std::size_t item = chunk.slots.size();
    chunk.slots.push_back(chunk.store(serial));
    *chunk.add(type, 0, time == no_time ? no_clock : 0, static_cast<Reading>(time)) = pack(item, 1);
    events.emplace_back(time, serial);
  }

  Seen sorted() const {
    Seen copy = events;
    std::stable_sort(copy.begin(), copy.end(),
                     [](const auto& a, const auto& b) { return a.first < b.first; });
    return copy;
  }
};

Seen merged(const Braid& braid, std::size_t memory, TimeSpan window = {}) {
  Seen seen;
  const auto events =
      merge_in_order(braid, {.window = window, .sources = {true}}, braid.diagnostics(), memory);
  for (EventRun run; events->next(run);) {
    EXPECT_EQ(run.previous_time, seen.empty() ? no_time : seen.back().first);
    for (const EventRef event : run.events) {
      seen.emplace_back(event.row->time, event.field(0)[0].text());
    }
  }
  return seen;
}

Script random_script(unsigned seed) {
  std::mt19937 random(seed);
  Script script;
  for (std::size_t chunks = 1 + random() % 20; chunks > 0; --chunks) {
    Batch& chunk = script.source->add_chunk();
    const bool is_timeless = random() % 8 == 0;
    const auto stride = static_cast<Time>(1 + random() % 6);  // Small, so that times tie.
    auto time = static_cast<Time>(random() % 2000);
    for (std::size_t count = random() % 800; count > 0; --count) {
      script.add(chunk, is_timeless ? no_time : time += static_cast<Time>(random() % stride));
    }
  }
  return script;
}

TEST(Merger, EqualsAStableSortForAnyThreadsAndMemory) {
  for (unsigned seed = 0; seed < 12; ++seed) {
    Script script = random_script(seed);
    const ScriptedBraid braid(std::move(script.source), 1 + seed % 4);
    ASSERT_EQ(merged(braid, default_merge_memory), script.sorted()) << "seed " << seed;
    ASSERT_EQ(merged(braid, 1), script.sorted()) << "seed " << seed;
    EXPECT_TRUE(braid.diagnostics().problems().empty());
  }
}

TEST(Merger, AWindowKeepsExactlyItsEventsWithBothEnds) {
  for (unsigned seed = 0; seed < 6; ++seed) {
    Script script = random_script(seed);
    Seen expected = script.sorted();
    std::erase_if(expected,
                  [](const auto& event) { return event.first < 1000 || event.first > 1200; });
    EXPECT_EQ(merged(ScriptedBraid(std::move(script.source), 2), 1, {1000, 1200}), expected);
  }
}

/// Like a ring-buffer trace, it gives each chunk as one batch in no order.
class UnorderedSource final : public testing::ScriptedSource {
public:
  using ScriptedSource::ScriptedSource;

  std::unique_ptr<Decoder> open(const Chunk& chunk, const Demand& /*demand*/,
                                Diagnostics& diagnostics) const override {
    return ScriptedSource::open(chunk, {.batch_bytes = ~std::size_t{0}}, diagnostics);
  }
};

TEST(Merger, OverlappingUnorderedChunksComeBackFromDiskWhole) {
  std::mt19937 random(1);
  Script script{.source = std::make_unique<UnorderedSource>("script")};
  for (int chunks = 0; chunks < 10; ++chunks) {
    Batch& chunk = script.source->add_chunk();
    for (int count = 0; count < 1000; ++count) {
      script.add(chunk, static_cast<Time>(random() % 5000), count % 400 == 0 ? 30'000 : 0);
    }
  }
  const ScriptedBraid braid(std::move(script.source), 2);
  EXPECT_EQ(merged(braid, 200'000), script.sorted());

  setenv("TMPDIR", "/nonexistent", 1);
  EXPECT_THROW(merged(braid, 200'000), Error) << "so the pass above did use the disk";
  EXPECT_EQ(merged(braid, default_merge_memory), script.sorted());
  unsetenv("TMPDIR");
}

TEST(Merger, ASmallStepBackIsSortedAcrossBatchesAndALargeOneIsReported) {
  for (const Time step : {25, 9000}) {
    Script script;
    Batch& chunk = script.source->add_chunk();
    for (Time index = 0; index < 2000; ++index) {
      script.add(chunk, 10'000 + 10 * index - (index % 2 == 1 && index > 1000 ? step : 0));
    }
    const ScriptedBraid braid(std::move(script.source), 1);
    const Seen seen = merged(braid, 1);
    EXPECT_EQ(seen.size(), script.events.size());
    EXPECT_EQ(seen == script.sorted(), step == 25);
    EXPECT_EQ(braid.diagnostics().problems().empty(), step == 25);
  }
}

}  // namespace
}  // namespace tracebraid
