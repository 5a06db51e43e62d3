#include "formats/perfetto/events/path_tracks.hpp"

#include <queue>

#include "analysis/explain/report/wording.hpp"
#include "base/escape.hpp"
#include "formats/perfetto/events/packets.hpp"

namespace tracebraid::perfetto {
namespace events {
namespace {

/// Episodes that overlap go on tracks of one name, which the viewer shows as one.
class PathTracks {
public:
  PathTracks(const analysis::Paths& paths, Time last, const Layout& layout)
      : paths_(paths), last_(last), layout_(layout) {}

  void write(const analysis::Path& path, std::size_t number) {
    const Time end = std::min(path.time + path.duration, last_);
    choose_track(path.time, end);
    begin_slice(path.time, analysis::label_of(paths_, path, number), [&] {
      annotate("episode", static_cast<std::int64_t>(number));
      annotate("err_ns", path.duration_error);
    });
    for (const analysis::PathStep& step : path.steps) {
      if (step.time >= end) {
        break;
      }
      const analysis::Circumstance& what = paths_.circumstances[step.circumstance];
      begin_slice(step.time, analysis::title_of(paths_, what), [&] {
        annotate("source", what.source);
        annotate("thread", what.thread);
        annotate("state", to_string(what.state));
        annotate("by", what.by);
        annotate("slice", what.slice);
        annotate("waiter", what.waiter);
        annotate("err_ns", step.error);
      });
      end_slice(std::min(step.time + step.duration, end));
    }
    end_slice(end);
  }

  TextBuffer packets;

private:
  /// Between the tracks and the flows of converted events.
  static constexpr std::uint64_t first_uuid = std::uint64_t{1} << 38U;
  static constexpr std::string_view name = "Critical path";

  void choose_track(Time begin, Time end) {
    if (!busy_.empty() && busy_.top().first <= begin) {
      uuid_ = busy_.top().second;
      busy_.pop();
    } else {
      if (busy_.empty()) {
        describe(begin, layout_.own_ids + first_uuid, 0);
      }
      uuid_ = layout_.own_ids + first_uuid + 1 + busy_.size();
      describe(begin, uuid_, layout_.own_ids + first_uuid);
    }
    busy_.emplace(end, uuid_);
  }

  void describe(Time time, std::uint64_t uuid, std::uint64_t parent) {
    write_packet(out_, layout_, 0, time, [&] {
      out_.message(packet::track_descriptor, [&] {
        out_.number(1, uuid);
        out_.bytes(2, name);
        if (parent != 0) {
          out_.number(5, parent);
        }
      });
    });
  }

  template <typename Fill>
  void write_event(Time time, std::uint32_t type, Fill fill) {
    write_packet(out_, layout_, 0, time, [&] {
      out_.message(packet::track_event, [&] {
        out_.number(9, type);
        out_.number(11, uuid_);
        fill();
      });
    });
  }

  template <typename Annotate>
  void begin_slice(Time time, std::string_view title, Annotate annotations) {
    write_event(time, 1, [&] {
      out_.bytes(22, "tracebraid:path");  // categories
      out_.bytes(23, valid_utf8(title));  // name
      annotations();
    });
  }
  void end_slice(Time time) {
    write_event(time, 2, [] {});
  }

  void annotate(std::string_view key, std::string_view text) {
    if (!text.empty()) {
      out_.message(4, [&] {  // debug_annotations
        out_.bytes(10, key);
        out_.bytes(6, valid_utf8(text));
      });
    }
  }
  /// A negative number stands for none.
  void annotate(std::string_view key, std::int64_t number) {
    if (number >= 0) {
      out_.message(4, [&] {
        out_.bytes(10, key);
        out_.signed_number(4, number);
      });
    }
  }

  using Busy = std::pair<Time, std::uint64_t>;  // Until when, and which track.

  const analysis::Paths& paths_;
  Time last_;
  const Layout& layout_;
  ProtoWriter out_{packets};
  std::priority_queue<Busy, std::vector<Busy>, std::greater<>> busy_;
  std::uint64_t uuid_ = 0;
};

}  // namespace
}  // namespace events

void write_path_tracks(const analysis::Paths& paths, Time last, const Layout& layout,
                       PacketSink& sink) {
  events::PathTracks tracks(paths, last, layout);
  analysis::Paths::Reader reader(paths);
  for (std::size_t number = 0; number < paths.size(); ++number) {
    tracks.write(reader.read(number), number);
    sink.write(view(tracks.packets));
    tracks.packets.clear();
  }
}

}  // namespace tracebraid::perfetto
