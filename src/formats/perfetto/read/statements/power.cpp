#include <fmt/core.h>

#include <bit>
#include <cmath>

#include "formats/perfetto/read/state/item_lists.hpp"
#include "formats/perfetto/read/statements/statement_writer.hpp"

namespace tracebraid::perfetto::reader {
namespace {

/// What the rails of Pixel phones feed, by the end of their names.
constexpr std::pair<std::string_view, std::string_view> rail_loads[] = {
    {"M_VDD_CPUCL0", "cpu.little"}, {"M_VDD_CPUCL0_M", "cpu.little.mem"},
    {"M_VDD_CPUCL1", "cpu.mid"},    {"M_VDD_CPUCL1_M", "cpu.mid.mem"},
    {"M_VDD_CPUCL2", "cpu.big"},    {"S_VDD_G3D", "gpu"},
    {"S_VDD_G3D_L2", "gpu.l2"},     {"M_VDD_TPU", "tpu"},
    {"M_VDD_INT", "system.fabric"}, {"M_VDD_MIF", "memory.interface"},
    {"S_VDDQ_MEM", "ddr.a"},        {"S_VDD2L", "ddr.b"},
    {"S_VDD2L_MEM", "ddr.b"},       {"S_VDD2H_MEM", "ddr.c"},
    {"S_VDD_AOC", "aoc.logic"},     {"S_VDD_AOC_RET", "aoc.memory"},
    {"VSYS_PWR_DISP", "display"},   {"VSYS_PWR_DISPLAY", "display"},
    {"VSYS_PWR_MODEM", "modem"},    {"VSYS_PWR_RFFE", "radio.frontend"},
    {"VSYS_PWR_MMWAVE", "mmwave"},  {"VSYS_PWR_WLAN_BT", "wifi.bt"},
    {"S_GNSS_CORE", "gps"},         {"VSYS_PWR_CAMERA", "camera"},
    {"S_VDD_CAM", "multimedia"},    {"S_PLL_MIPI_UFS", "ufs"}};

std::string rail_counter_name(std::string_view rail) {
  for (const auto& [ending, load] : rail_loads) {
    if (rail.ends_with(ending)) {
      return fmt::format("power.rails.{}", load);
    }
  }
  return fmt::format("power.{}_uws", rail);
}

}  // namespace

void StatementWriter::add_battery() {
  constexpr Tag current = varint_tag(3);
  constexpr Tag voltage = varint_tag(7);
  const std::string_view battery = bytes_in(payload_, bytes_tag(5));
  const auto add_figure = [&](std::string_view name, double value) {
    add_counter(fmt::format("batt.{}{}{}", battery, battery.empty() ? "" : ".", name), value);
  };
  std::optional<double> microamperes;
  std::optional<double> microvolts;
  for (ProtoReader in(payload_); in.next();) {
    const auto value = static_cast<double>(in.signed_value());
    switch (in.tag()) {
      case varint_tag(1): add_figure("charge_uah", value); break;
      case make_tag(2, Wire::fixed32):
        add_figure("capacity_pct", std::bit_cast<float>(in.value32()));
        break;
      case current: add_figure("current_ua", microamperes.emplace(value)); break;
      case varint_tag(4): add_figure("current.avg_ua", value); break;
      case varint_tag(6): add_figure("energy_uwh", value); break;
      case voltage: add_figure("voltage_uv", microvolts.emplace(value)); break;
      default: break;
    }
  }
  if (microamperes && microvolts) {
    add_figure("power_mw", std::trunc(std::abs(*microamperes * *microvolts / 1e9)));
  }
}

void StatementWriter::add_power_rails() {
  for_each_in(payload_, 1, [&](std::string_view rail) {
    name_of(value_in(rail, varint_tag(1))) = rail_counter_name(bytes_in(rail, bytes_tag(2)));
  });
  const ItemList& readings = *item_list_of(payload::power_rails);
  const std::vector<Stamp> stamps = item_stamps(walker_, readings);
  auto stamp = stamps.begin();
  for_each_in(payload_, readings.items, [&](std::string_view reading) {
    const std::string& name = name_of(value_in(reading, varint_tag(1)));
    if (!name.empty() && stamp->clock != no_clock) {
      add(*stamp, statement::Counter{.name = name, .value = figure_in(reading, 3)});
    }
    ++stamp;
  });
}

void StatementWriter::add_energy() {
  if (const std::string_view names = bytes_in(payload_, bytes_tag(1)); !names.empty()) {
    for_each_in(names, 1, [&](std::string_view consumer) {
      name_of(value_in(consumer, varint_tag(1))) = bytes_in(consumer, bytes_tag(4));
    });
    return;
  }
  const std::string& name = name_of(value_in(payload_, varint_tag(2)));
  if (!name.empty()) {
    add_counter(name, figure_in(payload_, 3));
    for_each_in(payload_, 4, [&](std::string_view share) {
      add_counter(fmt::format("{} for UID {}", name, signed_in(share, 1)), figure_in(share, 2));
    });
  }
}

void StatementWriter::add_residency() {
  const auto name_of_state = [&](std::string_view entry) -> std::string& {
    return name_of(value_in(entry, varint_tag(1)) << 32U | value_in(entry, varint_tag(2)));
  };
  for_each_in(payload_, 1, [&](std::string_view state) {
    name_of_state(state) = fmt::format("Entity residency: {} is {}", bytes_in(state, bytes_tag(3)),
                                       bytes_in(state, bytes_tag(4)));
  });
  for_each_in(payload_, 2, [&](std::string_view residency) {
    add_counter(name_of_state(residency), figure_in(residency, 3));
  });
}

StatementState::Totals& StatementWriter::totals() {
  StatementState::Totals& sums = state_.totals[{packet_.envelope->kind, packet_.sequence->index}];
  if (sums.cleared_at != packet_.state->cleared_at) {
    sums = {packet_.state->cleared_at};
  }
  return sums;
}

void StatementWriter::add_kernel_wakelocks() {
  constexpr double per_millisecond = 1e6;
  auto& locks = totals().by_id;
  for_each_in(payload_, 1, [&](std::string_view lock) {
    locks[value_in(lock, varint_tag(1))].name = bytes_in(lock, bytes_tag(2));
  });
  const std::vector<std::uint64_t> ids = values_in(payload_, 2);
  const std::vector<std::uint64_t> steps = values_in(payload_, 3);
  for (std::size_t item = 0; item < std::min(ids.size(), steps.size()); ++item) {
    locks[ids[item]].milliseconds += steps[item];
  }
  for (const auto& [id, lock] : locks) {
    add_counter(lock.name, static_cast<double>(lock.milliseconds) * per_millisecond);
  }
}

/// Each UID has one step for each cluster of CPUs.
void StatementWriter::add_cpu_per_uid() {
  StatementState::Totals& sums = totals();
  if (const std::uint64_t clusters = value_in(payload_, varint_tag(1)); clusters != 0) {
    sums.clusters = clusters;
  }
  const std::vector<std::uint64_t> uids = values_in(payload_, 2);
  const std::vector<std::uint64_t> steps = values_in(payload_, 3);
  for (std::size_t item = 0; item < steps.size() && item / sums.clusters < uids.size(); ++item) {
    const std::uint64_t uid = uids[item / sums.clusters];
    const std::uint64_t cluster = item % sums.clusters;
    StatementState::Total& total = sums.by_id[uid << 32U | cluster];
    total.name = fmt::format("CPU for UID {} CL{}", uid, cluster);
    total.milliseconds += steps[item];
  }
  for (const auto& [id, total] : sums.by_id) {
    add_counter(total.name, static_cast<double>(total.milliseconds));
  }
}

void StatementWriter::add_app_wakelocks() {
  using Edge = statement::Slice::Edge;
  for (const AppWakelock& lock : app_wakelocks(walker_)) {
    if (lock.info != nullptr) {
      const std::string args =
          fmt::format(R"({{"flags":{},"owner_pid":{},"owner_uid":{}}})", signed_in(*lock.info, 3),
                      signed_in(*lock.info, 4), signed_in(*lock.info, 5));
      add(lock.stamp, statement::Slice{.edge = lock.is_acquired ? Edge::begin : Edge::end,
                                       .track = "app_wakelock_events",
                                       .id = lock.id,
                                       .name = bytes_in(*lock.info, bytes_tag(2)),
                                       .args = args});
    }
  }
}

}  // namespace tracebraid::perfetto::reader
