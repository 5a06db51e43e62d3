#include "formats/perf/etm/aux_log.hpp"

#include <fmt/core.h>

#include <bit>

namespace tracebraid::perf {
namespace {

std::optional<coresight::CounterConversion> read_conversion(FieldReader in) {
  const std::uint64_t shift = in.u64();
  const std::uint64_t multiplier = in.u64();
  const auto zero = static_cast<std::int64_t>(in.u64());
  if (in.is_short() || shift >= 64 || multiplier == 0 || multiplier > low_bits(32)) {
    return std::nullopt;
  }
  coresight::CounterConversion conversion{static_cast<std::uint32_t>(multiplier),
                                          static_cast<unsigned>(shift), zero};
  // Since Linux 5.10, it goes on for counters of fewer than 64 bits.
  const std::uint64_t cycles = in.u64();
  const std::uint64_t mask = in.u64();
  in.u8();  // cap_user_time_zero
  if (const bool is_short_counter = in.u8() != 0; is_short_counter && mask > low_bits(16)) {
    conversion.bits = static_cast<unsigned>(std::bit_width(mask));
    conversion.near = cycles;
  }
  return conversion;
}

}  // namespace

void AuxLog::add(const Record& record, std::uint64_t attached_offset, std::uint64_t attached_size) {
  FieldReader in = record.fields();
  if (record.type == RecordType::time_conv) {
    conversion = read_conversion(in);
  } else if (record.type == RecordType::auxtrace_info) {
    kind = in.u32();
    in.u32();
    for (info.clear(); !in.at_end();) {
      info.push_back(in.u64());
    }
  } else if (record.type == RecordType::auxtrace && attached_size != 0) {
    in.u64();  // The size, which a cut file does not keep to.
    const std::uint64_t offset = in.u64();
    in.take(12);  // reference, idx
    const std::int32_t tid = in.i32();
    copies.push_back({in.i32(), tid, offset, std::min(attached_size, ~offset), attached_offset});
  }
}

void AuxLog::add(RecordType type, StampedRecord record, Processes::Instant instant) {
  if (type == RecordType::aux) {
    written.push_back({AuxRecord(record.fields), record.stamp, instant});
  } else if (type == RecordType::itrace_start && record.stamp.time) {
    starts.push_back(record.stamp);
  } else if (type == RecordType::aux_output_hw_id && record.stamp.cpu != Stamp::unknown) {
    hardware_ids.emplace(record.stamp.cpu, record.fields.u64());
  }
}

bool AuxLog::is_coresight() const { return kind == 3; }

std::string AuxLog::kind_name() const {
  constexpr std::string_view names[] = {"undescribed", "Intel PT",      "Intel BTS",    "CoreSight",
                                        "Arm SPE",     "s390 sampling", "HiSilicon PTT"};
  return kind < std::size(names) ? std::string(names[kind]) : fmt::format("type {}", kind);
}

}  // namespace tracebraid::perf
