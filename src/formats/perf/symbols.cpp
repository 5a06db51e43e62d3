#include "formats/perf/symbols.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"

namespace tracebraid::perf {
namespace {

/// In bytes. The kernel moves itself by a multiple of this as it boots.
constexpr std::uint64_t kernel_alignment = std::uint64_t{2} << 20U;

/// By build id where both have one, and otherwise by name: "camera.elf" may stand for "camera".
bool stands_for(const Program& image, std::string_view path, const std::string& build_id) {
  if (!build_id.empty() && !image.build_id().empty()) {
    return is_same_build(image.build_id(), build_id);
  }
  const std::string_view name = image.file().base_name();
  const std::string wanted(last_part(path));
  return name == wanted || name.starts_with(wanted + '.') ||
         (wanted == "vmlinux" && name.starts_with(wanted));
}

/// How far the kernel was from the addresses that it was linked for.
std::uint64_t kernel_displacement(const Program& kernel, const Kallsyms::Landmark& landmark) {
  const auto named = std::ranges::find(kernel.functions(), landmark.symbol, &Function::name);
  if (named != kernel.functions().end()) {
    return landmark.address - named->address;
  }
  // Another name may have won its address, which is at the very start of the code.
  const std::uint64_t distance = landmark.address - kernel.functions().front().address;
  return (distance + kernel_alignment / 2) & -kernel_alignment;
}

}  // namespace

Symbols::Symbols(const Recording& recording, const KernelFiles& kernel, const Options& options,
                 Diagnostics& diagnostics)
    : recording_(recording),
      diagnostics_(diagnostics),
      folders_(options.symbols, diagnostics),
      kernel_{MappedFile::Kind::kernel, std::string(ProcessLog::kernel_path)},
      loaded_(recording.process_log.files.size()) {
  const std::vector<MappedFile>& files = recording.process_log.files;
  const auto mapped = std::ranges::find(files, MappedFile::Kind::kernel, &MappedFile::kind);
  kernel_.build_id = build_id_of(mapped == files.end() ? kernel_ : *mapped);

  // The kernel patches its code as it runs, so a copy from its memory hides vmlinux.
  if (kernel.kcore) {
    resident_.push_back(std::make_shared<const Program>(Image(), *kernel.kcore));
  }
  add_kallsyms(kernel);
  for (const Image& image : options.images) {
    add_image(image);
  }
  if (!has_kernel_ && mapped != files.end()) {
    add_kernel(load(kernel_));
  }
  has_any_ = !options.symbols.empty() || !options.images.empty() || kallsyms_;
}

std::string Symbols::build_id_of(const MappedFile& file) const {
  const auto listed = recording_.header.build_ids.find(file.path);
  return file.build_id.empty() && listed != recording_.header.build_ids.end() ? listed->second
                                                                              : file.build_id;
}

void Symbols::add_kallsyms(const KernelFiles& kernel) {
  const std::string& recorded = recording_.header.kallsyms;
  std::optional<InputFile> file = kernel.kallsyms;
  if (!file) {
    file = recorded.empty() ? folders_.find_cached(kernel_.build_id, "kallsyms")
                            : InputFile::in_memory("kallsyms", recorded);
  }
  if (!file) {
    return;
  }
  const auto& landmark = recording_.process_log.kernel_landmark;
  const auto symbols =
      std::make_shared<const Kallsyms>(file->read_all(largest_section, "a list of symbols"),
                                       landmark && landmark->address != 0 ? &*landmark : nullptr);
  if (symbols->empty()) {
    diagnostics_.report({.code = "perf.empty_kallsyms",
                         .file = file->name(),
                         .cause = "no line of it gives a function and its address",
                         .advice = "Copy /proc/kallsyms as root, since others see only zeros"});
    return;
  }
  kallsyms_ = symbols;
  resident_.push_back(std::make_shared<const Program>(
      *file, std::vector(symbols->functions().begin(), symbols->functions().end())));
}

void Symbols::add_image(const Image& image) {
  auto program = std::make_shared<const Program>(image, folders_);
  const auto is_of = [&](const MappedFile& file) {
    return file.kind == MappedFile::Kind::program &&
           stands_for(*program, file.path, build_id_of(file));
  };
  if (image.address) {
    resident_.insert(resident_.begin(), std::move(program));
  } else if (stands_for(*program, "vmlinux", kernel_.build_id)) {
    add_kernel(std::move(program));
  } else if (std::ranges::any_of(recording_.process_log.files, is_of)) {
    images_.push_back(std::move(program));
  } else {
    diagnostics_.report(
        {.code = "perf.unused_image",
         .file = image.path,
         .cause = fmt::format("no file that {} maps has its build id or, where there is none to "
                              "compare, its name. It is not used there",
                              recording_.ranges.front().file.name()),
         .advice = "Check that it is the build that ran"});
  }
}

void Symbols::add_kernel(std::shared_ptr<const Program> kernel) {
  if (!kernel) {
    return;
  }
  const auto& landmark = recording_.process_log.kernel_landmark;
  const bool can_be_placed = landmark && landmark->address != 0 && !kernel->functions().empty() &&
                             !kernel->segments().empty();
  if (const std::uint64_t distance = can_be_placed ? kernel_displacement(*kernel, *landmark) : 0;
      distance != 0) {
    Image moved = kernel->image();
    moved.address = std::ranges::min(kernel->segments(), {}, &Segment::address).address + distance;
    kernel = std::make_shared<const Program>(moved, kernel->file(), folders_);
  }
  resident_.push_back(std::move(kernel));
  has_kernel_ = true;
}

std::shared_ptr<const Program> Symbols::load(const MappedFile& file) const {
  const bool is_kernel = file.kind == MappedFile::Kind::kernel;
  const std::string path = is_kernel ? "vmlinux" : file.path;
  const std::string build_id = build_id_of(file);
  for (const auto& image : images_) {
    if (stands_for(*image, path, build_id)) {
      return image;
    }
  }
  const std::optional<InputFile> found = folders_.find_binary(path, build_id);
  try {
    return found ? std::make_shared<const Program>(Image{found->name()}, *found, folders_)
                 : nullptr;
  } catch (const Error& error) {
    diagnostics_.report({.code = "perf.unreadable_program", .cause = error.what()});
    return nullptr;
  }
}

const std::shared_ptr<const Program>& Symbols::program_of(std::size_t file) const {
  const MappedFile& mapped = recording_.process_log.files[file];
  Loaded& loaded = loaded_[file];
  if (has_any_ && mapped.kind == MappedFile::Kind::program) {
    std::call_once(loaded.once, [&] { loaded.program = load(mapped); });
  }
  return loaded.program;
}

Symbols::Place Symbols::find(CpuMode mode, Processes::Layout layout, std::uint64_t address) const {
  Place place;
  if (mode == CpuMode::other) {
    return place;
  }
  const Mapping* mapping = recording_.processes->mapping_at(layout, address);
  if (mapping != nullptr) {
    place = {&recording_.process_log.files[mapping->file], mapping->offset_of(address)};
    if (place.file->kind == MappedFile::Kind::function) {
      return {&kernel_, 0, &place.file->path};
    }
  }
  const Function* function = nullptr;
  for (const auto& program : resident_) {
    function = function != nullptr ? function : program->function_at(address);
  }
  if (function == nullptr && mapping != nullptr) {
    const Program* program = program_of(mapping->file).get();
    const auto inside = program == nullptr ? std::nullopt : program->address_of(place.file_offset);
    function = inside ? program->function_at(*inside) : nullptr;
  }
  place.function = function == nullptr ? nullptr : &function->name;
  return place;
}

}  // namespace tracebraid::perf
