#include "hardware/itm/itm.hpp"

#include <algorithm>
#include <deque>
#include <vector>

#include "hardware/event_classes.hpp"
#include "hardware/isa/exceptions.hpp"
#include "hardware/itm/parser.hpp"
#include "hardware/text_lines.hpp"

// A local timestamp counts clock ticks since the one before, and comes after the packets that it
// times. So it is to the Flow a cycle count, and packets wait for it. A global timestamp is a
// reading of the counter that all trace units share.

namespace tracebraid::coresight::itm {
namespace {

struct Classes {
  Field function{"function", optional_of(plain_type(Kind::text))};
  EventClass write{"itm_write",
                   {number_field("port"), number_field("value"), number_field("size")}};
  EventClass text{"itm_text", {number_field("port"), text_field("text")}};
  EventClass resume{"exception_resume", {number_field("number"), text_field("name")}};
  EventClass sample{"pc_sample", {hex_field("address"), function}};
  EventClass sleep{"sleep_sample"};
  EventClass prohibited{"prohibited_sample"};
  EventClass counter{"dwt_counter", {text_field("counter")}};
  EventClass pmu{"pmu_overflow", {hex_field("counters")}};
  EventClass match{"dwt_match", {number_field("comparator")}};
  EventClass pc{"dwt_pc", {number_field("comparator"), hex_field("address"), function}};
  EventClass address{"dwt_address",
                     {number_field("comparator"), hex_field("address"), number_field("size")}};
  EventClass value{"dwt_value",
                   {number_field("comparator"), flag_field("write"), number_field("value"),
                    number_field("size")}};
  EventClass other{"dwt_other", {number_field("source"), hex_field("value"), number_field("size")}};
};

const Classes& classes() {
  static const Classes instance;
  return instance;
}

class Sink {
public:
  Sink(Flow& flow, unsigned prescale_bits) : flow_(flow), prescale_bits_(prescale_bits) {}

  const char* packet(const Packet& packet, Bytes bytes) {
    using enum Packet::Kind;
    if (packet.is_from_source()) {
      hold(packet);
    } else if (packet.kind == local_time) {
      flow_->add_cycles(packet.value << prescale_bits_);
      release_by(packet);
    } else if (packet.kind == global_time_low || packet.kind == global_time_high) {
      read_global_time(packet, bytes.size());
    } else if (packet.kind == overflow) {
      finish();
      flow_->gap(Break::overflow, bytes.data());
    }
    return nullptr;
  }

  void damage(Bytes bytes, std::string_view cause) {
    finish();
    global_ = {};
    flow_->skip_damage(bytes, cause);
  }
  void skipped(Bytes bytes) { flow_->skipped(bytes); }

  void finish() {
    release();
    lines_.end_all(EmitText{*flow_});
    active_.clear();
  }

  bool operator==(const Sink&) const = default;

private:
  /// With more packets than this and no local timestamp, the oldest is not going to get one.
  static constexpr std::size_t most_held = 64;

  struct EmitText {
    Flow& flow;

    void operator()(std::uint32_t port, std::string_view text) const {
      add_event(flow, classes().text, {port, flow.event_values().store(text)});
    }
  };

  /// A global timestamp comes in two halves, and the high one only when it changes.
  struct GlobalTime {
    bool has_low = false;
    bool has_high = false;
    bool clock_changed = false;

    bool operator==(const GlobalTime&) const = default;
  };

  void read_global_time(Packet packet, std::size_t size) {
    constexpr std::size_t whole_low_size = 5;
    const bool is_low = packet.kind == Packet::Kind::global_time_low;
    global_.has_low = global_.has_low || (is_low && size == whole_low_size);
    global_.has_high = !is_low || (global_.has_high && packet.source == 0 && !packet.flag);
    global_.clock_changed = global_.clock_changed || packet.flag;
    if (global_.has_low && global_.has_high) {
      packet.flag = std::exchange(global_.clock_changed, false);
      hold(packet);
    }
  }

  void hold(const Packet& packet) {
    held_.push_back(packet);
    if (held_.size() > most_held) {
      record(held_.front(), std::nullopt);
      held_.pop_front();
    }
  }

  void release() {
    for (const Packet& packet : held_) {
      record(packet, std::nullopt);
    }
    held_.clear();
  }

  /// Only the last packet is at a local timestamp. The others came after the one before.
  void release_by(const Packet& time) {
    constexpr unsigned time_is_late = 1;
    constexpr unsigned packet_is_late = 2;
    for (; !held_.empty(); held_.pop_front()) {
      const bool is_exact = held_.size() == 1 && (time.source & time_is_late) == 0;
      const std::uint64_t lag = (is_exact ? 1 : time.value + 1) << prescale_bits_;
      record(held_.front(),
             (time.source & packet_is_late) != 0 ? std::nullopt : std::optional(lag));
    }
  }

  void record(const Packet& packet, std::optional<std::uint64_t> lag) {
    using enum Packet::Kind;
    const Classes& types = classes();
    Flow& flow = *flow_;
    flow.report(lag);
    switch (packet.kind) {
      case stimulus:
        add_event(flow, types.write, {packet.source, packet.value, packet.size});
        lines_.write(packet.source, packet.value, packet.size, EmitText{flow});
        break;
      case exception: record_exception(packet); break;
      case pc_sample: add_event(flow, types.sample, {packet.value, function_at(packet)}); break;
      case sleep: add_event(flow, types.sleep, {}); break;
      case prohibited: add_event(flow, types.prohibited, {}); break;
      case counter_wrap: record_counters(packet.value); break;
      case pmu_overflow: add_event(flow, types.pmu, {packet.value}); break;
      case watch_match: add_event(flow, types.match, {packet.source}); break;
      case watch_pc:
        add_event(flow, types.pc, {packet.source, packet.value, function_at(packet)});
        break;
      case watch_address:
        add_event(flow, types.address, {packet.source, packet.value, packet.size});
        break;
      case watch_value:
        add_event(flow, types.value,
                  {packet.source, packet.flag ? 1U : 0U, packet.value, packet.size});
        break;
      case unknown_hardware:
        add_event(flow, types.other, {packet.source, packet.value, packet.size});
        break;
      default: flow.timestamp({.value = packet.value, .clock_changed = packet.flag}); break;
    }
  }

  Slot function_at(const Packet& packet) {
    // Armv8-M shortens the address of a comparator's match to the bits that differ from its own.
    const FunctionId id = packet.size == 4 ? flow_->code().function_at(packet.value) : no_function;
    if (id == no_function) {
      return pack(0, 0);
    }
    Batch& values = flow_->event_values();
    values.slots.push_back(values.store(flow_->code().memory().function(id).name));
    return pack(values.slots.size() - 1, 1);
  }

  void record_counters(std::uint64_t wrapped) {
    constexpr std::string_view names[] = {"cpi", "exception", "sleep", "lsu", "fold", "cycle"};
    for (unsigned index = 0; index < std::size(names); ++index) {
      if ((wrapped >> index & 1U) != 0) {
        add_event(*flow_, classes().counter, {flow_->event_values().store(names[index])});
      }
    }
  }

  void record_exception(const Packet& packet) {
    const auto number = static_cast<std::uint16_t>(packet.value);
    const std::string name = m_exception_name(number);
    // An exception cannot interrupt itself, so those from `known` on are over.
    const auto known =
        static_cast<std::size_t>(std::ranges::find(active_, number) - active_.begin());
    const bool is_known = known != active_.size();
    if (packet.source == Packet::resumed) {
      leave_down_to(is_known ? known + 1 : 0);
      add_event(*flow_, classes().resume, {number, flow_->event_values().store(name)});
      return;
    }
    leave_down_to(known);
    if (packet.source == Packet::entered) {
      active_.push_back(number);
      flow_->exception(number, name);
    } else if (!is_known) {
      leave_down_to(0);
      flow_->exception_return();
    }
  }

  void leave_down_to(std::size_t depth) {
    for (; active_.size() > depth; active_.pop_back()) {
      flow_->exception_return();
    }
  }

  FlowRef flow_;
  unsigned prescale_bits_;
  std::deque<Packet> held_;
  std::vector<std::uint16_t> active_;  ///< The exceptions that were entered and not yet left.
  GlobalTime global_;
  TextLines lines_;
};

std::uint64_t control_of(const TraceUnit& unit) { return unit.find("itmtcr").value_or(0); }

}  // namespace

Protocol protocol() {
  return {
      .types = {"itm"},
      .registers = {"itmtcr"},
      .id_register = "itmtcr",
      .id_shift = 16,
      .describe =
          [](const TraceUnit& unit) {
            return UnitTraits{
                .version = "ITM",
                .trace_id = static_cast<std::uint8_t>(bit_field(control_of(unit), 22, 16)),
                .timestamp_bits = 64,
                .cycle_counts = CycleCounts::now_and_then};
          },
      .decoder =
          [](const TraceUnit& unit, Flow& flow) {
            const auto prescale = static_cast<unsigned>(bit_field(control_of(unit), 9, 8));
            return read_into(Parser(), Sink(flow, 2 * prescale));
          },
      .lister = [](const TraceUnit&, Listing& listing) { return list_into(Parser(), listing); },
      .recognise = looks_like_itm,
  };
}

}  // namespace tracebraid::coresight::itm
