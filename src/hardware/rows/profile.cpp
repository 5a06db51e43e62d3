#include "hardware/rows/profile.hpp"

#include <algorithm>

#include "hardware/rows/range_timer.hpp"
#include "hardware/rows/row_writer.hpp"
#include "model/gap.hpp"
#include "model/value_ref.hpp"

namespace tracebraid::coresight {
namespace {

struct ProfileSlots {
  explicit ProfileSlots(const EventClass& type)
      : function(*type.find("function")), vmid(*type.find("vmid")) {}

  std::uint32_t function;
  std::uint32_t vmid;
};

void place_rows(Batch& batch, std::span<const std::shared_ptr<const ClockMap>> maps) {
  for (Row* first = batch.rows.begin(); first != batch.rows.end();) {
    Row* last = std::find_if(first, batch.rows.end(),
                             [first](const Row& row) { return row.clock != first->clock; });
    if (first->clock < maps.size()) {
      maps[first->clock]->place({first, last});
    }
    first = last;
  }
}

template <typename Value>
SummaryTable::Cell cell_of(const std::optional<Value>& value) {
  if constexpr (std::is_same_v<Value, std::string>) {
    return value ? SummaryTable::Cell(*value) : SummaryTable::Cell();
  } else {
    return value ? SummaryTable::Cell(static_cast<std::int64_t>(*value)) : SummaryTable::Cell();
  }
}

}  // namespace

void Profile::Sum::add(const Sum& other) {
  instructions += other.instructions;
  calls += other.calls;
  if (other.nanoseconds) {
    nanoseconds = nanoseconds.value_or(0) + *other.nanoseconds;
  }
}

void Profile::add(const Unit& unit, Decoder& decoder,
                  std::span<const std::shared_ptr<const ClockMap>> maps) {
  const FlowClasses& classes = flow_classes(unit, Origins::none);
  const ProfileSlots of_range(classes.range);
  const ProfileSlots of_call(classes.call);
  const std::uint32_t instructions = *classes.range.find("instructions");

  Batch batch;
  std::map<std::pair<Slot, Slot>, Sum*> known;  // Rows of one batch share their values.
  const auto sum_of = [&](EventRef event, ProfileSlots slots) -> Sum& {
    const ValueRef vmid = event.field(slots.vmid);
    const ValueRef function = event.field(slots.function);
    Sum*& sum = known[{vmid.slot(), function.slot()}];
    if (sum == nullptr) {
      sum = &sums_[{
          vmid.size() == 0 ? std::nullopt : std::optional(vmid[0].as_unsigned()),
          function.size() == 0 ? std::nullopt : std::optional<std::string>(function[0].text())}];
    }
    return *sum;
  };

  RangeTimer timer;
  for (bool more = true; more; batch.clear(), known.clear()) {
    more = decoder.decode(batch);
    place_rows(batch, maps);
    for (const Row& row : batch.rows) {
      const EventRef event{&row, &batch};
      if (row.type == &classes.range) {
        const std::uint64_t time = timer.take_range(row);
        sum_of(event, of_range)
            .add({.instructions = event.field(instructions).as_unsigned(),
                  .nanoseconds = row.time != no_time ? std::optional(time) : std::nullopt});
      } else if (is_gap(*row.type)) {
        timer.take_gap();
      } else {
        timer.take_other(row);
      }
      if (row.type == &classes.call) {
        ++sum_of(event, of_call).calls;
      }
    }
  }
}

void Profile::add(const Profile& other) {
  for (const auto& [key, sum] : other.sums_) {
    sums_[key].add(sum);
  }
}

std::vector<SummaryTable> Profile::tables() const {
  if (sums_.empty()) {
    return {};
  }
  std::vector<std::pair<Key, Sum>> busiest(sums_.begin(), sums_.end());
  std::ranges::stable_sort(busiest, std::greater(),
                           [](const auto& entry) { return entry.second.instructions; });
  const auto add_row = [](SummaryTable& table, std::vector<SummaryTable::Cell> row,
                          const Sum& sum) {
    row.insert(row.end(), {static_cast<std::int64_t>(sum.calls),
                           static_cast<std::int64_t>(sum.instructions), cell_of(sum.nanoseconds)});
    table.rows.push_back(std::move(row));
  };
  SummaryTable functions{"functions", {"function", "vmid", "calls", "instructions", "time_ns"}};
  std::map<std::optional<std::uint64_t>, Sum> by_vmid;
  for (const auto& [key, sum] : busiest) {
    add_row(functions, {cell_of(key.second), cell_of(key.first)}, sum);
    by_vmid[key.first].add(sum);
  }
  SummaryTable vmids{"vmids", {"vmid", "calls", "instructions", "time_ns"}};
  for (const auto& [vmid, sum] : by_vmid) {
    add_row(vmids, {cell_of(vmid)}, sum);
  }
  return {std::move(functions), std::move(vmids)};
}

}  // namespace tracebraid::coresight
