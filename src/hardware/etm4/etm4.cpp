#include "hardware/etm4/etm4.hpp"

#include <fmt/core.h>

#include "hardware/etm4/decoder.hpp"
#include "tracebraid/error.hpp"

namespace tracebraid::coresight::etm4 {
namespace {

/// A unit's registers. Absent ones read as those of a common Cortex-A core.
struct Registers {
  explicit Registers(const TraceUnit& unit)
      : is_ete(unit.type.starts_with("ete")),
        configr(unit.find("trcconfigr").value_or(0)),
        idr0(unit.find("trcidr0").value_or(0x28000EA1)),
        idr2(unit.find("trcidr2").value_or(is_ete ? 0xC0001088 : 0x488)),
        idr8(unit.find("trcidr8").value_or(0)) {}

  bool is_ete;
  std::uint64_t configr;
  std::uint64_t idr0;
  std::uint64_t idr2;
  std::uint64_t idr8;
};

Config config_of(const TraceUnit& unit) {
  const Registers registers(unit);
  // Where the core's name is not known: only M-profile has 32-bit addresses and no context ID.
  const bool is_m_by_registers = bit_field(registers.idr2, 9, 0) == 4;
  Config config{
      .is_ete = registers.is_ete,
      .is_m_profile = unit.is_m_profile() || is_m_by_registers,
      .has_q = bit_field(registers.idr0, 16, 15) != 0,
      .traces_conditions = !registers.is_ete && bit_field(registers.configr, 10, 8) != 0,
      .cycle_counts_commit = !has_bit(registers.idr0, 29),
      .transaction_start_is_p0 = !has_bit(registers.idr0, 30),
      .vmid_bytes = static_cast<std::uint8_t>(bit_field(registers.idr2, 14, 10)),
      .context_id_bytes = static_cast<std::uint8_t>(bit_field(registers.idr2, 9, 5)),
      .max_speculation = static_cast<std::uint32_t>(registers.idr8),
  };
  if (config.vmid_bytes > 4 || config.context_id_bytes > 4) {
    throw Error("TRCIDR2 gives a VMID or a context ID of more than 4 bytes");
  }
  if (registers.idr8 > Config::deepest_speculation) {
    throw Error(fmt::format("TRCIDR8 gives a speculation depth of {}, and the limit is {}",
                            registers.idr8, Config::deepest_speculation));
  }
  if (!registers.is_ete && bit_field(registers.configr, 2, 1) != 0) {
    throw Error("TRCCONFIGR turns on data trace (loads and stores as P0), which is not read");
  }
  return config;
}

std::string version_of(const TraceUnit& unit, const Config& config) {
  if (config.is_ete) {
    return fmt::format("ETE 1.{}", bit_field(unit.find("trcdevarch").value_or(0), 19, 16));
  }
  return fmt::format("ETM 4.{}", bit_field(unit.find("trcidr1").value_or(0), 7, 4));
}

UnitTraits describe_unit(const TraceUnit& unit) {
  const Registers registers(unit);
  const Config config = config_of(unit);
  const unsigned timestamp_bits = bit_field(registers.idr0, 28, 24) == 6 ? 48 : 64;
  UnitTraits traits{
      .version = version_of(unit, config),
      .trace_id = static_cast<std::uint8_t>(unit.find("trctraceidr").value_or(0) & 0x7FU),
      .timestamp_bits = has_bit(registers.configr, 11) ? timestamp_bits : 0,
      .cycle_counts = has_bit(registers.configr, 4) ? CycleCounts::now_and_then : CycleCounts::none,
  };
  traits.flow.blocks.waypoints.waits = has_bit(registers.idr2, 31);
  traits.flow.blocks.waypoints.m_profile = config.is_m_profile;
  if (has_bit(registers.configr, 12)) {
    traits.flow.return_stack = ReturnStack::without_address;
  }
  return traits;
}

}  // namespace

Protocol protocol() {
  return {
      .types = {"etm4", "etmv4", "ete"},
      .registers = {"trcconfigr", "trctraceidr", "trcidr0", "trcidr1", "trcidr2", "trcidr8",
                    "trcdevarch"},
      .id_register = "trctraceidr",
      .describe = describe_unit,
      .decoder = [](const TraceUnit& unit, Flow& flow) { return decoder(config_of(unit), flow); },
      .lister = [](const TraceUnit& unit,
                   Listing& listing) { return list_into(Parser(config_of(unit)), listing); },
  };
}

}  // namespace tracebraid::coresight::etm4
