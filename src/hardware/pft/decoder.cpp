#include <fmt/core.h>

#include "hardware/isa/exceptions.hpp"
#include "hardware/pft/packet.hpp"
#include "hardware/pft/pft.hpp"

namespace tracebraid::coresight::pft {
namespace {

class PftDecoder final : public PacketReader {
public:
  PftDecoder(const TraceUnit& unit, Flow& flow) : config_(unit), flow_(flow) {}

  std::size_t read(Bytes bytes) override {
    std::size_t at = 0;
    while (at < bytes.size()) {
      if (phase_ == Phase::seeking) {
        const SyncSearch search = find_sync(bytes.subspan(at), sync_zeros);
        flow_.skipped(bytes.subspan(at, search.skipped));
        at += search.skipped;
        if (!search.found) {
          break;
        }
        phase_ = Phase::aligned;
      } else if (phase_ == Phase::following && !config_.is_cycle_accurate) {
        at += read_common(bytes.subspan(at));
        if (at == bytes.size()) {
          break;
        }
      }
      const Packet packet = parse(bytes.subspan(at), config_);
      if (packet.kind == Packet::Kind::incomplete) {
        break;
      }
      at += apply(packet, &bytes[at]);
    }
    return at;
  }

  [[nodiscard]] bool same_state(const PacketReader& other) const override {
    const auto& twin = static_cast<const PftDecoder&>(other);
    return phase_ == twin.phase_ && history_ == twin.history_;
  }

private:
  enum class Phase : std::uint8_t {
    seeking,  ///< For an A-sync.
    aligned,  ///< Packets can be told apart, but there has been no I-sync.
    following,
  };

  /// Atoms and near branches are nearly all of a trace, and are read without making a Packet.
  std::size_t read_common(Bytes bytes) {
    std::size_t at = 0;
    while (at < bytes.size()) {
      const std::uint8_t header = bytes[at];
      if (is_atom_header(header)) {
        const Atoms atoms = atom_headers[header >> 1U & 0x3FU];
        flow_.atoms(atoms.taken, atoms.count);
        ++at;
      } else if ((header & 0x81U) == 0x01) {
        flow_.branch_to(*history_.place(header >> 1U, 6));
        ++at;
      } else if ((header & 0x81U) == 0x81 && at + 1 < bytes.size() && bytes[at + 1] < 0x40) {
        flow_.branch_to(*history_.place((header >> 1U & 0x3FU) | bytes[at + 1] << 6U, 12));
        at += 2;
      } else {
        break;
      }
    }
    return at;
  }

  /// Returns how many bytes to move on by.
  std::size_t apply(const Packet& packet, const std::uint8_t* at) {
    // Cycles are not counted while the trace overflows or the core is halted.
    if (packet.reason == SyncReason::periodic) {
      flow_.add_cycles(packet.cycles.value_or(0));
    }
    Context context = flow_.context();
    switch (packet.kind) {
      case Packet::Kind::reserved:
      case Packet::Kind::broken_sync:
        flow_.damage(at, fault_of(packet, *at));
        flow_.set_context({});
        history_ = {};
        phase_ = Phase::seeking;
        return 0;
      case Packet::Kind::i_sync: synchronise(packet, at); break;
      case Packet::Kind::atoms: flow_.atoms(packet.atoms.taken, packet.atoms.count); break;
      case Packet::Kind::branch: branch(packet); break;
      case Packet::Kind::waypoint_update:
        if (const std::optional<Place> last = history_.place(packet)) {
          flow_.run_to(last->address + 1);
        }
        break;
      case Packet::Kind::context_id:
        context.context_id = packet.context_id;
        flow_.set_context(context);
        break;
      case Packet::Kind::vmid:
        context.vmid = static_cast<std::uint32_t>(packet.value);
        flow_.set_context(context);
        break;
      case Packet::Kind::timestamp: {
        const std::uint64_t value = history_.timestamp(packet, config_);
        flow_.timestamp({value, history_.has_timestamp(), packet.clock_changed});
        break;
      }
      case Packet::Kind::exception_return:
        if (phase_ == Phase::following) {
          flow_.exception_return();
        }
        break;
      default: break;
    }
    return packet.size;
  }

  [[nodiscard]] Context context_in(const Packet::State& state) const {
    Context context = flow_.context();
    context.security = state.is_non_secure ? Security::non_secure : Security::secure;
    // Outside Hyp mode, PFT does not tell a kernel from its applications.
    context.exception_level = state.is_hyp ? 2 : 1;
    return context;
  }

  void synchronise(const Packet& packet, const std::uint8_t* at) {
    const Place place = *history_.place(packet);
    Context context = context_in(*packet.state);
    if (config_.context_id_bytes != 0) {
      context.context_id = packet.context_id;
    }
    if (packet.reason != SyncReason::periodic) {
      constexpr Break reasons[] = {Break::trace_off, Break::overflow, Break::debug};
      flow_.gap(reasons[static_cast<unsigned>(packet.reason) - 1], at);
      // The VMID may have changed unseen, and an I-sync does not carry it.
      context.vmid.reset();
    } else if (flow_.awaits_target() || flow_.place().value_or(place) != place) {
      flow_.gap(Break::wrong_image, at);
    }
    if (packet.reason == SyncReason::trace_on) {
      flow_.add_cycles(packet.cycles.value_or(0));
    }
    flow_.set_context(context);
    flow_.go_to(place);
    flow_.clear_return_stack();
    phase_ = Phase::following;
  }

  void branch(const Packet& packet) {
    constexpr unsigned reset = 8;

    const std::optional<Place> target = history_.place(packet);
    if (phase_ != Phase::following) {
      return;
    }
    // Exception 0 is a branch that also changes the state of the core.
    if (packet.exception == 0) {
      flow_.branch_to(*target);
      if (packet.state) {
        flow_.set_context(context_in(*packet.state));
      }
      return;
    }
    flow_.exception(packet.exception, v7_exception_name(packet.exception));
    Context context = context_in(*packet.state);
    if (packet.exception == reset && config_.has_vmid) {
      context.vmid = 0;
    }
    flow_.set_context(context);
    flow_.go_to(*target);
  }

  Config config_;
  Flow& flow_;
  Phase phase_ = Phase::seeking;
  History history_;
};

UnitTraits describe_pft(const TraceUnit& unit) {
  const Config config(unit);
  // A longer way to a waypoint is announced by a waypoint update.
  constexpr std::uint32_t longest_block = 4096 + 4;
  return {
      .version = fmt::format("PFT 1.{}", config.minor_version),
      .trace_id = static_cast<std::uint8_t>(unit.find("etmtraceidr").value_or(0) & 0x7FU),
      .timestamp_bits = config.has_timestamps ? config.timestamp_bits : 0,
      .cycle_counts = config.is_cycle_accurate ? CycleCounts::every_waypoint : CycleCounts::none,
      .flow = {.blocks = {.waypoints = {.barriers = config.barriers_are_waypoints},
                          .longest = longest_block},
               .return_stack = config.has_return_stack ? ReturnStack::on_atom : ReturnStack::none}};
}

}  // namespace

Protocol protocol() {
  return {.types = {"pft", "ptm"},
          .registers = {"etmcr", "etmccer", "etmidr", "etmtraceidr"},
          .id_register = "etmtraceidr",
          .describe = describe_pft,
          .decoder = [](const TraceUnit& unit, Flow& flow) -> std::unique_ptr<PacketReader> {
            return std::make_unique<PftDecoder>(unit, flow);
          },
          .lister = make_lister};
}

}  // namespace tracebraid::coresight::pft
