#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <fstream>
#include <sstream>
#include <thread>

#include "base/temporary.hpp"
#include "tracebraid/tracebraid.hpp"

namespace tracebraid {
namespace {

using namespace std::string_literals;

class PublicApi : public ::testing::Test {
protected:
  PublicApi() {
    std::ofstream(folder_.path() + "/metadata") << R"(/* CTF 1.8 */
      typealias integer { size = 8; } := u8;
      trace { major = 1; minor = 8; byte_order = le; };
      clock { name = c; freq = 1000; };
      stream {
        event.header := struct { integer { size = 8; map = clock.c.value; } timestamp; };
        event.context := struct { u8 cpu; };
      };
      event { name = "sample"; fields := struct {
        integer { size = 8; signed = true; } delta;
        enum : u8 { idle, busy } state;
        string note;
        struct { u8 x; u8 y[2]; } point;
      }; };)";
    std::ofstream(folder_.path() + "/stream") << "\x01\x03\xFE\x01hi\0\x07\x08\x09"s
                                              << "\x05\x03\x02\x00\0\x01\x02\x03"s;
    options_.add({.path = folder_.path(), .name = "board"});
  }

  TemporaryFolder folder_;
  Options options_;
};

TEST_F(PublicApi, EventsGiveTypedValuesAndOutliveTheirTimeline) {
  Events events = Timeline(options_).events();
  const Event event = events.next().value();
  EXPECT_EQ(event.time(), 1'000'000);
  EXPECT_EQ(event.error(), 0);
  EXPECT_EQ(event.source(), "board");
  EXPECT_EQ(event.stream(), "stream");
  EXPECT_EQ(event.name(), "sample");
  EXPECT_EQ(event.context().at(0).name, "cpu");
  EXPECT_EQ(event.fields().size(), 4U);
  EXPECT_EQ(event.find("delta")->as_signed(), -2);
  EXPECT_EQ(event.find("delta")->as_real(), -2.0);
  EXPECT_THAT(event.find("state")->labels(), ::testing::ElementsAre("busy"));
  EXPECT_EQ(event.find("note")->as_text(), "hi");
  EXPECT_EQ(event.find("point")->item_name(1), "y");
  EXPECT_EQ(event.find("point")->item(1).item(0).as_unsigned(), 8U);
  EXPECT_EQ(event.find("point")->to_json(), R"({"x":7,"y":[8,9]})");
  EXPECT_FALSE(event.find("absent"));

  EXPECT_THROW(static_cast<void>(event.find("delta")->as_unsigned()), UsageError);
  EXPECT_THROW(static_cast<void>(event.find("delta")->as_text()), UsageError);
  EXPECT_THROW(static_cast<void>(event.find("point")->item(2)), UsageError);

  EXPECT_EQ(events.next().value().time(), 5'000'000);
  EXPECT_FALSE(events.next());
  EXPECT_FALSE(events.next());
}

TEST_F(PublicApi, OneTimelineServesSeveralThreads) {
  options_.threads = 3;
  const Timeline timeline(options_);
  std::vector<std::ostringstream> outputs(4);
  {
    std::vector<std::jthread> threads;
    threads.reserve(outputs.size());
    for (std::ostringstream& out : outputs) {
      threads.emplace_back([&] { timeline.print(out); });
    }
  }
  for (const std::ostringstream& out : outputs) {
    EXPECT_EQ(out.str(),
              "0.001000000 ±0      +0.000000000 board/stream sample delta=-2 state=busy(1) "
              "note=\"hi\" point={x=7, y=[8, 9]} | cpu=3\n"
              "0.005000000 ±0      +0.004000000 board/stream sample delta=2 state=idle(0) "
              "note=\"\" point={x=1, y=[2, 3]} | cpu=3\n");
  }
}

TEST_F(PublicApi, AnIdTellsApartEventsThatLookAlikeInAnyWindow) {
  const std::string twin = "\x05\x03\x02\x00\0\x01\x02\x03"s;
  std::ofstream(folder_.path() + "/stream", std::ios::app) << twin << twin;
  const auto ids = [&] {
    std::vector<EventId> all;
    for (const Event event : Timeline(options_).events()) {
      all.push_back(event.id());
    }
    return all;
  };
  const auto id = [](std::int64_t time, std::uint64_t repeat) {
    return EventId{time, "board", "stream", "sample", repeat};
  };
  const std::vector twins{id(5'000'000, 0), id(5'000'000, 1), id(5'000'000, 2)};
  EXPECT_EQ(ids(), (std::vector{id(1'000'000, 0), twins[0], twins[1], twins[2]}));
  options_.set("begin", "+1ms");
  EXPECT_EQ(ids(), twins);
}

TEST_F(PublicApi, TheModelsRowsNeedNoArrowLibrary) {
  std::ofstream(folder_.path() + "/app.json") << R"([
      {"ph": "X", "ts": 1, "dur": 9, "pid": 1, "tid": 2, "name": "outer"},
      {"ph": "X", "ts": 2, "dur": 3, "pid": 1, "tid": 2, "name": "inner"},
      {"ph": "C", "ts": 4, "pid": 1, "name": "load", "args": {"value": 0.5}}])";
  const Timeline timeline({.inputs = {{.path = folder_.path() + "/app.json", .format = "json"}}});
  Rows slice = timeline.rows("slices");
  EXPECT_THROW(static_cast<void>(slice.text("name")), UsageError);
  ASSERT_TRUE(slice.next());
  EXPECT_EQ(slice.text("name"), "inner");
  const std::optional<std::int64_t> parent = slice.integer("parent_id");
  EXPECT_THROW(static_cast<void>(slice.integer("name")), UsageError);
  EXPECT_THROW(static_cast<void>(slice.integer("absent")), UsageError);
  ASSERT_TRUE(slice.next());
  EXPECT_EQ(slice.integer("id"), parent);
  EXPECT_EQ(slice.integer("parent_id"), std::nullopt);
  EXPECT_EQ(slice.integer("self_dur"), 6000);
  EXPECT_FALSE(slice.next());
  EXPECT_FALSE(slice.next());

  Rows counter = timeline.rows("counters", {.columns = {"value"}});
  EXPECT_THAT(counter.columns(), ::testing::ElementsAre("value"));
  ASSERT_TRUE(counter.next());
  EXPECT_EQ(counter.real("value"), 0.5);
  EXPECT_EQ(timeline.explain({.slice = "outer"}).episode(0).path.at(1).slice, "inner");
}

TEST_F(PublicApi, OptionsTakeTheCommandLinesSpelling) {
  options_.set("begin", "+1ms");
  EXPECT_EQ(Timeline(options_).check().events, 1U);
  options_.set("image", "a@b.elf@vmid=1,address=0x8000");
  EXPECT_EQ(options_.images.at(0).path, "a@b.elf");
  EXPECT_EQ(options_.images.at(0).address, 0x8000U);
  EXPECT_EQ(options_.images.at(0).context_id, std::nullopt);
  EXPECT_THROW(options_.set("ofset", "a=1"), UsageError);
}

}  // namespace
}  // namespace tracebraid
