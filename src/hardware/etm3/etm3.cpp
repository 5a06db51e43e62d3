#include "hardware/etm3/etm3.hpp"

#include <fmt/core.h>

#include "hardware/etm3/parser.hpp"
#include "tracebraid/error.hpp"

namespace tracebraid::coresight::etm3 {
namespace {

class Sink {
public:
  Sink(const Config& config, Flow& flow) : config_(config), flow_(flow) {}

  const char* packet(const Packet& packet, Bytes bytes) {
    using enum Packet::Kind;
    switch (packet.kind) {
      case atoms: run(packet); break;
      case cycle_count: waiting_.cycles += packet.cycles; break;
      case i_sync: synchronise(packet, bytes); break;
      case branch: take_branch(packet); break;
      case timestamp:
        finish();
        flow_->timestamp(packet.time);
        break;
      case exception_exit:
        finish();
        flow_->exception_return();
        break;
      case context_id:
      case vmid: {
        finish();
        Context context = flow_->context();
        (packet.kind == vmid ? context.vmid : context.context_id) = packet.id;
        flow_->set_context(context);
        break;
      }
      default: break;
    }
    return nullptr;
  }

  void damage(Bytes bytes, std::string_view cause) {
    finish();
    has_i_sync_ = false;
    flow_->skip_damage(bytes, cause);
    flow_->set_context({});
  }
  void skipped(Bytes bytes) { flow_->skipped(bytes); }

  void finish() {
    if (waiting_.passed) {
      flow_->atom(*waiting_.passed);
    }
    flow_->add_cycles(waiting_.cycles);
    waiting_ = {};
  }

  bool operator==(const Sink&) const = default;

private:
  /// The last instruction, which an exception may yet cancel, and the cycles since.
  struct Waiting {
    std::optional<bool> passed;
    std::uint64_t cycles = 0;

    bool operator==(const Waiting&) const = default;
  };

  void run(const Packet& packet) {
    waiting_.cycles += packet.cycles;
    for (unsigned index = 0; index < packet.atoms; ++index) {
      waiting_.cycles += packet.cycle_per_atom ? 1 : 0;
      finish();
      waiting_.passed = has_bit(packet.passed, index);
    }
  }

  [[nodiscard]] Context context_in(const Packet::State& state) const {
    Context context = flow_->context();
    if (!config_.is_m_profile) {
      context.security = state.is_non_secure ? Security::non_secure : Security::secure;
      context.exception_level = state.is_hyp ? 2 : 1;
    }
    return context;
  }

  void synchronise(const Packet& packet, Bytes bytes) {
    finish();
    Context context = context_in(*packet.state);
    if (config_.context_id_bytes != 0) {
      context.context_id = packet.id;
    }
    if (packet.reason != Packet::Reason::periodic) {
      constexpr Break reasons[] = {Break::trace_off, Break::overflow, Break::debug};
      flow_->gap(reasons[static_cast<unsigned>(packet.reason) - 1], bytes.data());
      context.vmid.reset();
    }
    flow_->add_cycles(packet.cycles);
    flow_->set_context(context);
    if (packet.in_progress) {
      flow_->go_to(*packet.in_progress);
      flow_->atom(true);
    }
    flow_->go_to(packet.place);
    has_i_sync_ = true;
  }

  void take_branch(const Packet& packet) {
    if (packet.cancels) {
      waiting_.passed.reset();
    }
    finish();
    if (!has_i_sync_) {
      return;
    }
    if (packet.exception != 0) {
      flow_->exception(packet.exception, exception_name(config_, packet.exception));
    }
    if (packet.state) {
      flow_->set_context(context_in(*packet.state));
    }
    flow_->go_to(packet.place);
  }

  Config config_;
  FlowRef flow_;
  Waiting waiting_;
  bool has_i_sync_ = false;
};

Config config_of(const TraceUnit& unit) {
  const std::optional<std::uint64_t> control = unit.find("etmcr");
  if (!control) {
    throw Error("the register ETMCR is not given");
  }
  // Absent, these read as on a Cortex-A7.
  const std::uint64_t id = unit.find("etmidr").value_or(0x410CF250);
  const std::uint64_t features = unit.find("etmccer").value_or(0x344008F2);
  if (has_bit(*control, 20)) {
    throw Error("ETMCR turns on data-only mode, and data trace is not read");
  }
  return {.minor_version = static_cast<unsigned>(bit_field(id, 7, 4)),
          .context_id_bytes = (1U << bit_field(*control, 15, 14)) / 2,
          .timestamp_bits = has_bit(features, 29) ? 64U : 48U,
          .has_timestamps = has_bit(*control, 28),
          .is_gray = !has_bit(features, 28),
          .is_cycle_accurate = has_bit(*control, 12),
          .has_short_exceptions = has_bit(id, 20),
          .has_data_addresses = has_bit(*control, 3),
          .has_data_values = has_bit(*control, 2),
          .is_m_profile = unit.is_m_profile()};
}

UnitTraits describe_unit(const TraceUnit& unit) {
  const Config config = config_of(unit);
  return {
      .version = fmt::format("ETM 3.{}", config.minor_version),
      .trace_id = static_cast<std::uint8_t>(unit.find("etmtraceidr").value_or(0) & 0x7FU),
      .timestamp_bits = config.has_timestamps ? config.timestamp_bits : 0,
      .cycle_counts = config.is_cycle_accurate ? CycleCounts::every_waypoint : CycleCounts::none,
      .flow = {.blocks = {.waypoints = {.m_profile = config.is_m_profile},
                          .single_instructions = true}}};
}

}  // namespace

Protocol protocol() {
  return {
      .types = {"etm3", "etmv3"},
      .registers = {"etmcr", "etmccer", "etmidr", "etmtraceidr"},
      .id_register = "etmtraceidr",
      .describe = describe_unit,
      .decoder =
          [](const TraceUnit& unit, Flow& flow) {
            const Config config = config_of(unit);
            return read_into(Parser(config), Sink(config, flow));
          },
      .lister = [](const TraceUnit& unit,
                   Listing& listing) { return list_into(Parser(config_of(unit)), listing); },
  };
}

}  // namespace tracebraid::coresight::etm3
