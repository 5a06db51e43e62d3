#include "hardware/code/memory.hpp"

#include <algorithm>

namespace tracebraid::coresight {

bool Visibility::includes(const Context& context) const {
  // Code of another VM or process is other code. Security state and level only tell dumps apart,
  // so they rule nothing out while the trace has not named them.
  return (!vmid || vmid == context.vmid) && (!context_id || context_id == context.context_id) &&
         (security == Security::unknown || context.security == Security::unknown ||
          security == context.security) &&
         (!exception_level || !context.exception_level ||
          *exception_level == std::max<std::uint8_t>(*context.exception_level, 1));
}

Memory::Memory(std::vector<std::shared_ptr<const Program>> programs,
               const std::vector<Region>& dumps) {
  std::ranges::stable_sort(programs, std::greater(), [](const auto& program) {
    return (program->image().context_id ? 2 : 0) + (program->image().vmid ? 1 : 0);
  });
  for (const auto& program : programs) {
    const Visibility visibility{program->image().vmid, program->image().context_id};
    for (const Segment& segment : program->segments()) {
      regions_.push_back({program->file(), segment, visibility});
    }
    symbols_.push_back({program, visibility, static_cast<FunctionId>(functions_.size())});
    for (const Function& function : program->functions()) {
      functions_.push_back(&function);
    }
  }
  regions_.insert(regions_.end(), dumps.begin(), dumps.end());
}

Memory::View Memory::view(const Context& context) const {
  View view;
  for (std::uint32_t index = 0; index < regions_.size(); ++index) {
    if (regions_[index].visibility.includes(context)) {
      view.regions.push_back(index);
    }
  }
  for (std::uint32_t index = 0; index < symbols_.size(); ++index) {
    if (symbols_[index].visibility.includes(context)) {
      view.programs.push_back(index);
    }
  }
  return view;
}

Memory::Located Memory::locate(const View& view, std::uint64_t address) const {
  for (const std::uint32_t index : view.programs) {
    const Program& program = *symbols_[index].program;
    if (program.holds(address)) {
      return {&program, address};
    }
  }
  return {};
}

bool Memory::has_lines() const {
  return std::ranges::any_of(
      symbols_, [](const Symbols& symbols) { return symbols.program->debug_info() != nullptr; });
}

FunctionId Memory::function_at(const View& view, std::uint64_t address) const {
  for (const std::uint32_t index : view.programs) {
    const Program& program = *symbols_[index].program;
    if (const Function* function = program.function_at(address)) {
      return symbols_[index].first + static_cast<FunctionId>(function - program.functions().data());
    }
  }
  return no_function;
}

Bytes MemoryReader::read(const Memory::View& view, std::uint64_t address) {
  constexpr std::size_t page_size = std::size_t{16} * 1024;
  constexpr std::size_t page_count = 128;

  std::uint64_t until_hidden = page_size;
  for (const std::uint32_t index : view.regions) {
    const Region& region = memory_.region(index);
    const std::uint64_t offset = address - region.segment.address;
    if (offset >= region.segment.size) {
      until_hidden = offset == 0 ? until_hidden : std::min(until_hidden, -offset);
      continue;
    }
    const std::uint64_t number = offset / page_size;
    pages_.resize(page_count);
    Page& page = pages_[(number + 37 * index) % page_count];
    if (page.bytes.empty() || page.region != index || page.number != number) {
      const std::uint64_t start = number * page_size;
      page = {index, number,
              region.file.read(region.segment.file_offset + start,
                               std::min<std::uint64_t>(page_size, region.segment.size - start))};
    }
    const Bytes bytes =
        as_bytes(page.bytes).subspan(std::min(offset % page_size, page.bytes.size()));
    return bytes.first(std::min<std::uint64_t>(bytes.size(), until_hidden));
  }
  return {};
}

}  // namespace tracebraid::coresight
