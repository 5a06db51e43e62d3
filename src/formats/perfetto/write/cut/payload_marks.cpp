#include <algorithm>

#include "base/bytes.hpp"
#include "formats/perfetto/read/state/item_lists.hpp"
#include "formats/perfetto/write/cut/marks.hpp"

// What outlasts a packet that is neither a track event nor a bundle of kernel events.

namespace tracebraid::perfetto::relay {
namespace {

using namespace reader;

struct PayloadEffect {
  enum class Lasts : std::uint8_t {
    values,    // Each field holds until a packet with the same `keys` has it again.
    steps,     // It only tells what changed since the packet before, of its sequence's state.
    task,      // It switches the state of the task in `keys`.
    duration,  // For as long as the field `keys[0]` says.
  };

  std::string_view payload;
  Lasts lasts;
  std::array<std::uint32_t, 2> keys{};
  std::uint32_t names = 0;  // A field that adds to those before, and does not replace them.
};
using Lasts = PayloadEffect::Lasts;

constexpr PayloadEffect payload_effects[] = {
    {"kernel_wakelock_data", Lasts::steps},
    {"cpu_per_uid_data", Lasts::steps},
    {"surfaceflinger_transactions", Lasts::steps},
    {"v8_js_code", Lasts::steps},
    {"v8_internal_code", Lasts::steps},
    {"v8_wasm_code", Lasts::steps},
    {"v8_reg_exp_code", Lasts::steps},
    {"v8_code_move", Lasts::steps},
    // To the trace processor, its names without a reading are an error: they cannot go alone.
    {"entity_state_residency", Lasts::values, {}, 1},
    {"gpu_mem_total_event", Lasts::values, {1, 2}},
    {"generic_kernel_cpu_freq_event", Lasts::values, {1}},
    {"generic_gpu_frequency_event", Lasts::values, {1}},
    {"evdev_event", Lasts::values, {1}},
    {"generic_kernel_task_state_event", Lasts::task, {3}},
    {"gpu_render_stage_event", Lasts::duration, {2}},
    {"perfetto_metatrace", Lasts::duration, {3}},
};

class PayloadMarks {
public:
  PayloadMarks(Walker& walker, Retimer& retime, std::vector<Mark>& marks)
      : walker_(walker),
        packet_(walker.packet()),
        bytes_(packet_.envelope->payload),
        key_(hash_with(packet_.sequence->recording + 1, packet_.envelope->kind)),
        retime_(retime),
        marks_(marks) {}

  void add_effect(const PayloadEffect& effect) {
    std::uint64_t key = key_;
    for (const std::uint32_t field : effect.keys) {
      key = hash_with(key, value_in(bytes_, varint_tag(field)));
    }
    switch (effect.lasts) {
      case Lasts::steps:
        add(Mark::Kind::step, hash_with(key, packet_.sequence->index), packet_.state->cleared_at);
        break;
      case Lasts::task: add(Mark::Kind::task_switch, key); break;
      case Lasts::duration:
        add(Mark::Kind::whole_slice, key);
        marks_.back().link = static_cast<std::uint64_t>(marks_.back().time) +
                             value_in(bytes_, varint_tag(effect.keys[0]));
        break;
      case Lasts::values:
        for (ProtoReader in(bytes_); in.next();) {
          add(Mark::Kind::value,
              hash_with(key, in.field() == effect.names ? std::hash<std::string_view>()(in.raw())
                                                        : in.field()));
        }
        break;
    }
  }

  /// Each of the four kinds of frame begins with a cookie, by which the fifth payload ends it.
  void add_frame() {
    constexpr std::uint32_t frame_end = 5;
    if (ProtoReader in(bytes_); in.next() && in.wire() == Wire::bytes) {
      add(in.field() == frame_end ? Mark::Kind::end : Mark::Kind::begin,
          hash_with(key_, value_in(in.bytes(), varint_tag(1))));
    }
  }

  /// A figure that has not changed may be left out of a poll.
  void add_process_stats() {
    std::uint32_t item = 0;
    for (ProtoReader in(bytes_); in.next();) {
      if (in.tag() != bytes_tag(1)) {
        continue;
      }
      const std::uint64_t process = hash_with(key_, value_in(in.bytes(), varint_tag(1)));
      for (ProtoReader figure(in.bytes()); figure.next();) {
        add(Mark::Kind::value, hash_with(process, figure.field()));
        marks_.back().item.index = item;
      }
      ++item;
    }
  }

  void add_app_wakelocks() {
    std::uint32_t item = 0;
    for (const AppWakelock& lock : app_wakelocks(walker_)) {
      marks_.push_back({retime_(lock.stamp, packet_.position, NoRoute::retry_at_end),
                        {packet_.position, item++},
                        lock.is_acquired ? Mark::Kind::begin : Mark::Kind::end,
                        hash_with(key_, lock.id)});
    }
  }

private:
  void add(Mark::Kind kind, std::uint64_t key, std::uint64_t link = 0) {
    marks_.push_back({retime_(packet_.stamp, packet_.position, NoRoute::retry_at_end),
                      {packet_.position},
                      kind,
                      key,
                      link});
  }

  Walker& walker_;
  const Packet& packet_;
  std::string_view bytes_;
  std::uint64_t key_;
  Retimer& retime_;
  std::vector<Mark>& marks_;
};

}  // namespace

void add_payload_marks(Walker& walker, Retimer& retime, std::vector<Mark>& marks) {
  const Packet& packet = walker.packet();
  if (packet.stamp.clock == no_clock || packet.lacks_state) {
    return;
  }
  PayloadMarks of_packet(walker, retime, marks);
  switch (packet.envelope->kind) {
    case payload::track_descriptor: break;
    case payload::frame_timeline: of_packet.add_frame(); break;
    case payload::process_stats: of_packet.add_process_stats(); break;
    case payload::app_wakelocks: of_packet.add_app_wakelocks(); break;
    default:
      const PayloadEffect* effect = std::ranges::find(
          payload_effects, payload_name(packet.envelope->kind), &PayloadEffect::payload);
      if (effect != std::end(payload_effects)) {
        of_packet.add_effect(*effect);
      }
  }
}

}  // namespace tracebraid::perfetto::relay
