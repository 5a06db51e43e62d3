#include "hardware/code/memory.hpp"

#include <algorithm>

namespace tracebraid::coresight {
namespace {

Memory::Located locate_mapped(const Memory::Mapped& mapped) {
  const Program* program = mapped.file == nullptr ? nullptr : mapped.file->program.get();
  const auto address = program == nullptr ? std::nullopt : program->address_of(mapped.offset);
  return address ? Memory::Located{program, *address} : Memory::Located();
}

}  // namespace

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
               const std::vector<Region>& dumps, std::shared_ptr<const Host> host)
    : host_(std::move(host)) {
  std::vector<const Function*> functions{nullptr};
  const auto add_functions = [&functions](const Program* program) {
    const auto first = static_cast<FunctionId>(functions.size());
    for (const Function& function :
         program != nullptr ? program->functions() : std::span<const Function>()) {
      functions.push_back(&function);
    }
    return first;
  };
  std::ranges::stable_sort(programs, std::greater(), [](const auto& program) {
    return (program->image().context_id ? 2 : 0) + (program->image().vmid ? 1 : 0);
  });
  for (const auto& program : programs) {
    const Visibility visibility{program->image().vmid, program->image().context_id};
    for (const Segment& segment : program->segments()) {
      regions_.push_back({program->file(), segment, visibility});
    }
    symbols_.push_back({program, visibility, add_functions(program.get())});
  }
  regions_.insert(regions_.end(), dumps.begin(), dumps.end());
  for (std::size_t number = 0; host_ && number < host_->files.size(); ++number) {
    first_of_file_.push_back(add_functions(host_->files[number].program.get()));
  }
  functions_ = std::make_shared<const std::vector<const Function*>>(std::move(functions));
}

Memory::View Memory::view(const Context& context) const {
  View view{.layout = context.task.value_or(Task()).layout};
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

Memory::Mapped Memory::mapped_at(const View& view, std::uint64_t address) const {
  const Mapping* mapping = host_ ? host_->processes->mapping_from(view.layout, address) : nullptr;
  return mapping == nullptr
             ? Mapped()
             : Mapped{&host_->files[mapping->file], mapping->file, mapping->offset_of(address),
                      mapping->size - (address - mapping->address)};
}

Memory::Located Memory::locate(const View& view, std::uint64_t address) const {
  for (const std::uint32_t index : view.programs) {
    const Program& program = *symbols_[index].program;
    if (program.holds(address)) {
      return {&program, address};
    }
  }
  return locate_mapped(mapped_at(view, address));
}

bool Memory::has_lines() const {
  const auto has_dwarf = [](const auto& entry) {
    return entry.program && entry.program->debug_info() != nullptr;
  };
  return std::ranges::any_of(symbols_, has_dwarf) ||
         (host_ && std::ranges::any_of(host_->files, has_dwarf));
}

Memory::Named Memory::named_at(const View& view, std::uint64_t address) const {
  const auto named_by = [address](const Program& program, FunctionId first, std::uint64_t inside) {
    const Function* function = program.function_at(inside);
    return function == nullptr
               ? Named()
               : Named{first + static_cast<FunctionId>(function - program.functions().data()),
                       address - (inside - function->address)};
  };
  for (const std::uint32_t index : view.programs) {
    const Named named = named_by(*symbols_[index].program, symbols_[index].first, address);
    if (named.function != no_function) {
      return named;
    }
  }
  const Mapped mapped = mapped_at(view, address);
  const Located located = locate_mapped(mapped);
  return located.program == nullptr
             ? Named()
             : named_by(*located.program, first_of_file_[mapped.number], located.address);
}

Bytes MemoryReader::read_page(std::uint64_t key, const InputFile& file, const Segment& segment,
                              std::uint64_t offset) {
  constexpr std::size_t page_size = std::size_t{16} * 1024;
  constexpr std::size_t page_count = 512;

  const std::uint64_t number = offset / page_size;
  pages_.resize(page_count);
  Page& page = pages_[(number + 37 * key) % page_count];
  if (page.bytes.empty() || page.key != key || page.number != number) {
    const std::uint64_t start = number * page_size;
    page = {key, number,
            file.read(segment.file_offset + start,
                      std::min<std::uint64_t>(page_size, segment.size - start))};
  }
  return as_bytes(page.bytes).subspan(std::min(offset % page_size, page.bytes.size()));
}

Bytes MemoryReader::read(const Memory::View& view, std::uint64_t address) {
  std::uint64_t until_hidden = ~std::uint64_t{0};
  for (const std::uint32_t index : view.regions) {
    const Region& region = memory_.region(index);
    const std::uint64_t offset = address - region.segment.address;
    if (offset >= region.segment.size) {
      until_hidden = offset == 0 ? until_hidden : std::min(until_hidden, -offset);
      continue;
    }
    const Bytes bytes = read_page(index, region.file, region.segment, offset);
    return bytes.first(std::min<std::uint64_t>(bytes.size(), until_hidden));
  }
  const Memory::Mapped mapped = memory_.mapped_at(view, address);
  if (mapped.file == nullptr || !mapped.file->program) {
    return {};
  }
  const InputFile& file = mapped.file->program->file();
  const Bytes bytes =
      read_page(~std::uint64_t{mapped.number}, file, {.size = file.size()}, mapped.offset);
  return bytes.first(std::min<std::uint64_t>({bytes.size(), until_hidden, mapped.size}));
}

}  // namespace tracebraid::coresight
