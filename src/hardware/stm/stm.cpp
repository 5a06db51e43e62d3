#include "hardware/stm/stm.hpp"

#include "hardware/event_classes.hpp"
#include "hardware/stm/parser.hpp"
#include "hardware/text_lines.hpp"

namespace tracebraid::coresight::stm {
namespace {

struct Classes {
  EventClass write{"stm_write",
                   {number_field("master"), number_field("channel"), number_field("value"),
                    number_field("bits"), flag_field("marked")}};
  EventClass text{"stm_text",
                  {number_field("master"), number_field("channel"), text_field("text")}};
  EventClass flag{"stm_flag", {number_field("master"), number_field("channel")}};
  EventClass trigger{"stm_trigger",
                     {number_field("master"), number_field("channel"), number_field("value")}};
  EventClass user{"stm_user",
                  {number_field("master"), number_field("channel"), number_field("value"),
                   number_field("bits")}};
  EventClass cross_sync{"stm_cross_sync", {number_field("value")}};
  EventClass frequency{"stm_frequency", {number_field("hertz")}};
};

const Classes& classes() {
  static const Classes instance;
  return instance;
}

class Sink {
public:
  explicit Sink(Flow& flow) : flow_(flow) {}

  const char* packet(const Packet& packet, Bytes bytes) {
    using enum Packet::Kind;
    const Classes& types = classes();
    const bool is_timed = packet.has_time && packet.time.is_complete;
    const EmitText emit_text{*flow_, is_timed};
    const std::uint32_t line = std::uint32_t{packet.master} << 16U | packet.channel;
    if (packet.has_time) {
      flow_->timestamp(packet.time);
    }
    switch (packet.kind) {
      case data:
        add_event(*flow_, types.write,
                  {packet.master, packet.channel, packet.value, Slot{4} * packet.nibbles,
                   packet.is_marked ? 1U : 0U},
                  is_timed);
        lines_.write(line, packet.value, packet.nibbles / 2U, emit_text);
        break;
      case flag:
        lines_.end(line, emit_text);
        add_event(*flow_, types.flag, {packet.master, packet.channel}, is_timed);
        break;
      case trigger:
        add_event(*flow_, types.trigger, {packet.master, packet.channel, packet.value}, is_timed);
        break;
      case frequency:
        flow_->frequency(packet.value);
        add_event(*flow_, types.frequency, {packet.value}, is_timed);
        break;
      case user:
        add_event(*flow_, types.user,
                  {packet.master, packet.channel, packet.value, Slot{4} * packet.nibbles},
                  is_timed);
        break;
      case cross_sync: add_event(*flow_, types.cross_sync, {packet.value}, is_timed); break;
      case channel_error:
      case master_error:
      case global_error:
        finish();
        flow_->gap(Break::overflow, bytes.data());
        break;
      default: break;
    }
    return nullptr;
  }

  void damage(Bytes bytes, std::string_view cause) {
    finish();
    flow_->skip_damage(bytes, cause);
  }
  void skipped(Bytes bytes) { flow_->skipped(bytes); }
  void finish() { lines_.end_all(EmitText{*flow_, false}); }

  bool operator==(const Sink&) const = default;

private:
  struct EmitText {
    Flow& flow;
    bool is_timed;

    void operator()(std::uint32_t line, std::string_view text) const {
      add_event(flow, classes().text,
                {line >> 16U, line & 0xFFFFU, flow.event_values().store(text)}, is_timed);
    }
  };

  FlowRef flow_;
  TextLines lines_;
};

}  // namespace

Protocol protocol() {
  return {
      .types = {"stm"},
      .registers = {"stmtcsr"},
      .id_register = "stmtcsr",
      .id_shift = 16,
      .describe =
          [](const TraceUnit& unit) {
            const std::uint64_t control = unit.find("stmtcsr").value_or(0);
            return UnitTraits{.version = "STM",
                              .trace_id = static_cast<std::uint8_t>(bit_field(control, 22, 16)),
                              .timestamp_bits = 64};
          },
      .decoder = [](const TraceUnit&, Flow& flow) { return read_into(Parser(), Sink(flow)); },
      .lister = [](const TraceUnit&, Listing& listing) { return list_into(Parser(), listing); },
  };
}

}  // namespace tracebraid::coresight::stm
