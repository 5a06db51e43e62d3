#include <fmt/core.h>

#include <algorithm>

#include "base/escape.hpp"
#include "base/text.hpp"
#include "formats/perfetto/read/statements/statement_writer.hpp"

namespace tracebraid::perfetto::reader {
namespace {

using SliceEdge = statement::Slice::Edge;

/// The fields of one of the payloads of a FrameTimelineEvent that begin a frame. 0: it has none.
struct FrameStart {
  std::string_view track;
  std::uint32_t pid;
  std::uint32_t display_frame;  // Where an application's frame is shown. Others are the display's.
  std::uint32_t layer;
  std::uint32_t present_type;
  std::uint32_t jank_type;
};

constexpr std::string_view expected_timeline = "Expected Timeline";
constexpr std::string_view actual_timeline = "Actual Timeline";
constexpr FrameStart frame_starts[] = {{expected_timeline, 3, 0, 0, 0, 0},
                                       {actual_timeline, 3, 0, 0, 4, 7},
                                       {expected_timeline, 4, 3, 5, 0, 0},
                                       {actual_timeline, 4, 3, 5, 6, 9}};

/// By bit.
constexpr std::string_view jank_types[] = {"None",
                                           "SurfaceFlinger Scheduling",
                                           "Prediction Error",
                                           "Display HAL",
                                           "SurfaceFlinger CPU Deadline Missed",
                                           "SurfaceFlinger GPU Deadline Missed",
                                           "App Deadline Missed",
                                           "Buffer Stuffing",
                                           "Unknown Jank",
                                           "SurfaceFlinger Stuffing",
                                           "Dropped Frame"};
constexpr std::string_view present_types[] = {"Unspecified Present", "On-time Present",
                                              "Late Present",        "Early Present",
                                              "Dropped Frame",       "Unknown Present"};

std::string jank_names(std::uint64_t bits) {
  std::vector<std::string> names;
  for (std::size_t bit = 0; bits != 0; ++bit, bits >>= 1U) {
    if ((bits & 1U) != 0) {
      names.push_back(bit < std::size(jank_types) ? std::string(jank_types[bit])
                                                  : fmt::format("Bit {}", bit));
    }
  }
  return join(names, ", ");
}

std::string frame_args(std::string_view frame, const FrameStart& start) {
  TextBuffer args;
  args << fmt::format(R"({{"token":{})", signed_in(frame, 2));
  if (start.display_frame != 0) {
    args << fmt::format(R"(,"display_frame_token":{},"layer_name":)",
                        signed_in(frame, start.display_frame));
    append_json_string(args, bytes_in(frame, bytes_tag(start.layer)));
  }
  if (start.jank_type != 0) {
    const std::uint64_t present = value_in(frame, varint_tag(start.present_type));
    args << fmt::format(R"(,"present_type":"{}","jank_type":"{}")",
                        present_types[present < std::size(present_types) ? present : 0],
                        jank_names(value_in(frame, varint_tag(start.jank_type))));
  }
  return std::string(view(args << '}'));
}

}  // namespace

void StatementWriter::add_frame() {
  ProtoReader in(payload_);
  if (!in.next() || in.wire() != Wire::bytes) {
    return;
  }
  const std::string_view frame = in.bytes();
  const std::uint64_t cookie = value_in(frame, varint_tag(1));
  if (in.field() > std::size(frame_starts)) {
    if (const auto open = state_.tracks_of_open_frames.extract(cookie)) {
      add(packet_.stamp,
          statement::Slice{.edge = SliceEdge::end, .track = open.mapped(), .id = cookie});
    }
    return;
  }
  const FrameStart& start = frame_starts[in.field() - 1];
  const std::uint64_t token = value_in(frame, varint_tag(2));
  const std::int64_t pid = signed_in(frame, start.pid);
  const bool is_of_application = start.display_frame != 0;
  if (is_of_application && start.track == expected_timeline && is_expected_already(pid, token)) {
    return;
  }
  state_.tracks_of_open_frames[cookie] = start.track;
  const std::string name = std::to_string(static_cast<std::int64_t>(token));
  const std::string args = frame_args(frame, start);
  statement::Slice slice{SliceEdge::begin, {.pid = pid}, start.track, cookie, name, args};
  if (start.track == actual_timeline && is_of_application) {
    slice.flow_out = value_in(frame, varint_tag(start.display_frame));
  } else if (start.track == actual_timeline) {
    slice.flow_in = token;
  }
  add(packet_.stamp, slice);
}

/// Each layer of an application repeats what is expected of a frame.
bool StatementWriter::is_expected_already(std::int64_t pid, std::uint64_t token) {
  constexpr std::size_t frames_in_flight = 256;  // Two seconds of them, at 120 Hz.
  std::deque<std::uint64_t>& latest = state_.expected_frames[pid];
  if (std::ranges::find(latest, token) != latest.end()) {
    return true;
  }
  latest.push_front(token);
  latest.resize(std::min(latest.size(), frames_in_flight));
  return false;
}

/// A reading tells of the time since the one before, so that is when its value begins to hold.
void StatementWriter::add_gpu_counters() {
  const Name interned = packet_.interned(Interned::gpu_counters, value_in(payload_, varint_tag(4)));
  const std::string_view names =
      interned != nullptr ? bytes_in(*interned, bytes_tag(2)) : bytes_in(payload_, bytes_tag(1));
  for_each_in(names, 1, [&](std::string_view counter) {
    name_of(value_in(counter, varint_tag(1))) = bytes_in(counter, bytes_tag(2));
  });
  const std::int64_t gpu = interned != nullptr ? signed_in(*interned, 3) : signed_in(payload_, 3);
  for_each_in(payload_, 2, [&](std::string_view reading) {
    std::string name = name_of(value_in(reading, varint_tag(1)));
    if (name.empty()) {
      return;
    }
    name += gpu == 0 ? "" : fmt::format(" (GPU {})", gpu);
    const double value =
        figure_in(reading, 2) + std::bit_cast<double>(value_in(reading, fixed64_tag(3)));
    const Stamp since = std::exchange(state_.last_gpu_readings[name], packet_.stamp);
    if (since.clock != no_clock) {
      add(since, statement::Counter{.name = name, .value = value});
    }
  });
}

void StatementWriter::add_gpu_memory() {
  const std::int64_t pid = signed_in(payload_, 2);
  add_counter("GPU Memory", figure_in(payload_, 3),
              {.pid = pid == 0 ? std::nullopt : std::optional(pid)});
}

void StatementWriter::add_gpu_frequency() { add_counter("gpufreq", figure_in(payload_, 2)); }

/// Queues and stages are either interned, or listed once and then counted from 0.
void StatementWriter::add_gpu_stage() {
  constexpr std::uint32_t queue = 2;
  constexpr std::uint32_t stage = 3;
  const auto listed = [&](std::uint64_t list, std::uint64_t index) -> std::string& {
    return name_of(list << 32U | index);
  };
  for (const std::uint32_t list : {queue, stage}) {
    std::uint64_t index = 0;
    for_each_in(bytes_in(payload_, bytes_tag(7)), list, [&](std::string_view entry) {
      listed(list, index++) = bytes_in(entry, bytes_tag(1));
    });
  }
  if (values_in(payload_, 1).empty()) {
    return;
  }
  const auto name_in = [&](std::uint32_t list, Tag index, Tag iid) -> std::string_view {
    const Name interned = packet_.interned(Interned::gpu_stage, value_in(payload_, iid));
    return interned != nullptr ? bytes_in(*interned, bytes_tag(2))
                               : listed(list, value_in(payload_, index));
  };
  const std::string_view own_name = bytes_in(payload_, bytes_tag(17));
  const std::string_view track = name_in(queue, varint_tag(3), varint_tag(13));
  statement::Slice slice{
      .edge = SliceEdge::begin,
      .track = track.empty() ? "GPU" : track,
      .id = packet_.position,
      .name = own_name.empty() ? name_in(stage, varint_tag(4), varint_tag(14)) : own_name};
  Stamp stamp = packet_.stamp;
  add(stamp, slice);
  slice.edge = SliceEdge::end;
  stamp.reading += value_in(payload_, varint_tag(2));
  add(stamp, slice);
}

}  // namespace tracebraid::perfetto::reader
