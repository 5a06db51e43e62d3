#include <gtest/gtest.h>

#include <random>

#include "clock/fit/envelope.hpp"
#include "clock/maps/relation.hpp"
#include "clock/random_evidence.hpp"
#include "match/align.hpp"
#include "support/scripted_source.hpp"

namespace tracebraid::clock {
namespace {

std::uint64_t of_any_size(std::mt19937_64& random) { return random() >> random() % 64; }

TEST(Nominal, EqualsTheExactQuotientRoundedDown) {
  std::mt19937_64 random(1);
  for (int round = 0; round < 200'000; ++round) {
    const Clock clock{.frequency = round % 4 == 0 ? 1'000'000'000 : of_any_size(random) | 1U,
                      .offset_seconds = static_cast<std::int32_t>(random()),
                      .offset_ticks = Int128{of_any_size(random)} - of_any_size(random)};
    const std::uint64_t reading = of_any_size(random);
    const Int128 scaled = (clock.offset_ticks + reading) * 1'000'000'000;
    const Int128 floor = scaled / clock.frequency - (scaled % clock.frequency < 0 ? 1 : 0);
    ASSERT_EQ(NominalMap(Nominal(clock), 0).place_one(Reading{reading}).time,
              saturated(floor + Int128{clock.offset_seconds} * 1'000'000'000));
  }
}

TEST(Nominal, AddsTheDecodersErrorInNanoseconds) {
  std::array rows{Row{.error = 0}, Row{.error = 3}, Row{.error = no_bound}};
  NominalMap(Nominal({.frequency = 32'768}), 5).place(rows);
  EXPECT_EQ(rows[0].error, 5);
  EXPECT_EQ(rows[1].error, 5 + 91'553);
  EXPECT_EQ(rows[2].error, no_bound);
}

/// Rises at about slope 1 from around a date, with flat parts and jumps.
Polyline random_polyline(std::mt19937_64& random) {
  std::vector<Knot> knots{{1'700'000'000'000'000'000, 1'700'000'000'000'000'000}};
  for (int i = 0; i < 12; ++i) {
    const auto run = static_cast<Time>(random() % 1000 + 100);
    const std::uint64_t shape = i == 0 || i == 11 ? 2 : random() % 8;
    const Time rise = shape == 1 ? 0 : run + static_cast<Time>(random() % 41) - 20;
    knots.push_back({knots.back().x + (shape == 0 ? 1 : run), knots.back().y + rise});
  }
  return Polyline(knots);
}

TEST(Polyline, OperationsAgreeWithTheirDefinitionsToRounding) {
  std::mt19937_64 random(1);
  for (int round = 0; round < 40; ++round) {
    const Polyline a = random_polyline(random);
    const Polyline b = random_polyline(random);
    const Polyline low = lesser(a, b);
    const Polyline high = greater(a, b);
    const Polyline both = compose(a, b);
    for (Time x = a.knots().front().x - 500; x < a.knots().back().x + 500; ++x) {
      ASSERT_LE(std::abs(low(x) - std::min(a(x), b(x))), 1);
      ASSERT_LE(std::abs(high(x) - std::max(a(x), b(x))), 1);
      ASSERT_GE(both(x), a(b(x) - 2) - 2);
      ASSERT_LE(both(x), a(b(x) + 2) + 2);
      ASSERT_LE(both(x), both(x + 1));
    }
  }
}

double height_at(const std::vector<Point>& corners, double t) {
  const auto next = std::ranges::upper_bound(corners, t, {}, &Point::t);
  return next[-1].v + (next->v - next[-1].v) * (t - next[-1].t) / (next->t - next[-1].t);
}

// The offset bends as hard as the assumption allows, one way and then the other.
TEST(Envelope, HoldsEveryOffsetThatKeepsTheAssumption) {
  constexpr double wander = 1e-15;
  constexpr double step = 1e8;
  std::mt19937_64 random(1);
  for (int round = 0; round < 100; ++round) {
    std::vector<Point> truth{{0, 0}};
    std::array<std::vector<Point>, 2> sides;
    double slope = 35e-6;
    double bend = wander;
    for (int i = 0; i < 2000; ++i) {
      bend = random() % 200 == 0 ? -bend : bend;
      const Point point{truth.back().t + step, truth.back().v + (slope + bend * step / 2) * step};
      slope += bend * step;
      truth.push_back(point);
      if (i / 400 % 2 == 1 && random() % 10 == 0) {
        const std::size_t side = random() % 2;
        const auto latency = static_cast<double>(random() % 3 * (random() % 20'000));
        sides[side].push_back({point.t, point.v + (side == 0 ? -latency : latency)});
      }
    }
    const Envelope envelope(sides[0], sides[1], {wander});
    ASSERT_TRUE(envelope.is_consistent());
    const std::vector<Point> floor = envelope.floor();
    const std::vector<Point> ceiling = envelope.ceiling();
    for (const Point point : truth) {
      ASSERT_LE(height_at(floor, point.t), point.v + 1);
      ASSERT_GE(height_at(ceiling, point.t), point.v - 1);
    }
    ASSERT_FALSE(Envelope(sides[0], sides[1], {wander / 100}).is_consistent());
  }
}

TEST(Solve, TakesAnyEvidence) {
  std::mt19937_64 random(1);
  for (int round = 0; round < 40; ++round) {
    std::vector<std::uint8_t> script(random() % 1200);
    std::ranges::generate(script, [&] { return static_cast<std::uint8_t>(random()); });
    ASSERT_EQ(testing::solve_random_evidence(script), 0U) << "round " << round;
  }
}

/// One source with the clocks "reference" and "other".
class TwoClocks : public ::testing::Test {
protected:
  TwoClocks() {
    sources_.push_back(std::make_unique<testing::ScriptedSource>("s"));
    description().clocks = {{.name = "reference"}, {.name = "other"}};
  }

  SourceDescription& description() { return sources_[0]->description; }

  Placement place_other(std::uint64_t reading, ClockModel model) {
    Workers workers(1);
    Diagnostics diagnostics;
    const Solution solution = match::align(sources_, {.clock_model = model}, workers, diagnostics);
    return solution.alignment.maps[0][1]->place_one(Reading{reading});
  }

private:
  std::vector<std::unique_ptr<Source>> sources_;
};

TEST_F(TwoClocks, PerfettosRuleTakesTheLatestSnapshot) {
  description().snapshots = {{{{0, Reading{2000}}, {1, Reading{1000}}}},
                             {{{0, Reading{2103}}, {1, Reading{1100}}}},
                             {{{0, Reading{2200}}, {1, Reading{1200}}}}};
  EXPECT_EQ(place_other(900, ClockModel::perfetto).time, 1900);
  EXPECT_EQ(place_other(1099, ClockModel::perfetto).time, 2099);
  EXPECT_EQ(place_other(1104, ClockModel::perfetto).time, 2107);
  EXPECT_EQ(place_other(1104, ClockModel::perfetto).error, no_bound);
}

TEST_F(TwoClocks, PerfettosRuleScalesTicks) {
  description().clocks[1].unit = Clock::Unit::unknown_rate;
  description().snapshots = {{{{0, Reading{2000}}, {1, Reading{100}}}},
                             {{{0, Reading{4000}}, {1, Reading{200}}}}};
  EXPECT_EQ(place_other(203, ClockModel::perfetto).time, 4060);
}

TEST_F(TwoClocks, OneExchangeBoundsByItsRoundTrip) {
  description().exchanges = {{{0, Reading{1'000'000}}, {1, Reading{51'100'000}}},
                             {{1, Reading{51'150'000}}, {0, Reading{1'250'000}}}};
  const Placement near = place_other(51'125'000, ClockModel::fit);
  EXPECT_EQ(near.time, 1'125'000);
  EXPECT_GE(near.error, 100'000);
  EXPECT_LE(near.error, 101'000);
  EXPECT_GT(place_other(1'051'125'000, ClockModel::fit).error, 500'000);
}

TEST(Solve, KeepsMessagesForTheWriters) {
  std::vector<std::unique_ptr<Source>> sources;
  for (const std::uint64_t start : {0U, 5'000'000U}) {
    auto source = std::make_unique<testing::ScriptedSource>(std::to_string(start));
    const EventClass& type = source->declare(start == 0 ? "out" : "in", {"id"});
    Batch& events = source->add_chunk();
    for (std::uint64_t id = 0; id < 3; ++id) {
      *events.add(type, 0, 0, Reading{start + 1000 * id}) = start == 0 ? id : id + 1;
    }
    sources.push_back(std::move(source));
  }
  Workers workers(1);
  Diagnostics diagnostics;
  const Alignment alignment =
      match::align(sources, {.matches = {"out( id )->in(id)"}}, workers, diagnostics).alignment;
  ASSERT_EQ(alignment.messages.size(), 2U);
  const Message& message = alignment.messages[0];
  EXPECT_EQ(alignment.rules.at(message.rule).text, "out(id) -> in(id)");
  EXPECT_EQ(std::tuple(message.from.type->name, message.from.source, ticks(message.from.reading)),
            std::tuple("out", 0U, 1000U));
  EXPECT_EQ(std::tuple(message.to.type->name, message.to.source, ticks(message.to.reading)),
            std::tuple("in", 1U, 5'000'000U));
}

}  // namespace
}  // namespace tracebraid::clock
