#include "formats/perfetto/events/path_tracks.hpp"

#include <map>
#include <queue>

#include "analysis/explain/report/wording.hpp"
#include "analysis/explain/visits.hpp"
#include "base/escape.hpp"
#include "formats/perfetto/events/packets.hpp"

namespace tracebraid::perfetto {
namespace events {
namespace {

/// Draws each episode twice: whole, and as its visits to the sources, which arrows join.
///
/// Episodes that overlap get lanes of their own. The viewer shows tracks of one name as one.
class PathTracks {
public:
  PathTracks(const analysis::Paths& paths, Time last, const Layout& layout)
      : paths_(paths), last_(last), layout_(layout) {}

  void write(const analysis::Path& path, std::size_t number) {
    const Time end = std::min(path.time + path.duration, last_);
    const std::string label = analysis::label_of(paths_, path, number);
    const std::size_t lane = free_lane(path.time, end);

    // The visits come first: a link into the viewer selects the first slice that has its times.
    for (const analysis::Visit& visit : analysis::visits_of(paths_, path)) {
      if (visit.begin() < end) {
        choose_track(visit.begin(), lane, visit.source);
        begin_slice(visit.begin(), label, visit_category, [&] {
          out_.fixed64(47, layout_.own_ids + first_id + number);  // flow_ids
        });
        write_steps(visit.steps, end, visit_category);
        end_slice(std::min(visit.end(), end));
      }
    }

    choose_track(path.time, lane, std::nullopt);
    begin_slice(path.time, label, path_category, [&] {
      annotate("episode", static_cast<std::int64_t>(number));
      annotate("err_ns", path.duration_error);
    });
    write_steps(path.steps, end, path_category);
    end_slice(end);
  }

  TextBuffer packets;

private:
  /// Between the tracks and the flows of converted events.
  static constexpr std::uint64_t first_id = std::uint64_t{1} << 38U;
  static constexpr std::string_view path_name = "Critical path";
  /// The viewer folds all tracks away when it opens a trace, but for those of a few such names.
  static constexpr std::string_view visit_prefix = "Device State: ";
  static constexpr std::string_view path_category = "tracebraid:path";
  static constexpr std::string_view visit_category = "tracebraid:visit";

  void write_steps(std::span<const analysis::PathStep> steps, Time end, std::string_view category) {
    for (const analysis::PathStep& step : steps) {
      if (step.time >= end) {
        break;
      }
      const analysis::Circumstance& what = paths_.circumstances[step.circumstance];
      begin_slice(step.time, analysis::title_of(paths_, what), category, [&] {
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
  }

  std::size_t free_lane(Time begin, Time end) {
    std::size_t lane = busy_.size();
    if (!busy_.empty() && busy_.top().first <= begin) {
      lane = busy_.top().second;
      busy_.pop();
    }
    busy_.emplace(end, lane);
    return lane;
  }

  /// That of a source, or else that of the whole path.
  void choose_track(Time time, std::size_t lane, std::optional<std::string_view> source) {
    const std::uint64_t group = layout_.own_ids + first_id;
    const auto [entry, is_new] = uuids_.try_emplace({lane, source}, group + 1 + uuids_.size());
    uuid_ = entry->second;
    if (is_new && source) {
      describe(time, uuid_, std::string(visit_prefix) + valid_utf8(*source), 0);
    } else if (is_new) {
      if (lane == 0) {
        describe(time, group, path_name, 0);
      }
      describe(time, uuid_, path_name, group);
    }
  }

  void describe(Time time, std::uint64_t uuid, std::string_view name, std::uint64_t parent) {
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
  void begin_slice(Time time, std::string_view title, std::string_view category,
                   Annotate annotations) {
    write_event(time, 1, [&] {
      out_.bytes(22, category);           // categories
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

  using Busy = std::pair<Time, std::size_t>;  // Until when, and which lane.

  const analysis::Paths& paths_;
  Time last_;
  const Layout& layout_;
  ProtoWriter out_{packets};
  std::priority_queue<Busy, std::vector<Busy>, std::greater<>> busy_;
  std::map<std::pair<std::size_t, std::optional<std::string_view>>, std::uint64_t> uuids_;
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
