#include "program/program.hpp"

#include <fmt/core.h>
#include <gelf.h>

#include <algorithm>
#include <filesystem>
#include <tuple>

#include "base/diagnostics.hpp"
#include "program/demangle.hpp"
#include "program/elf_file.hpp"

namespace tracebraid {
namespace {

std::vector<GElf_Phdr> loaded_segments(Elf* elf) {
  std::vector<GElf_Phdr> loaded;
  GElf_Phdr header;
  for (int index = 0; gelf_getphdr(elf, index, &header) != nullptr; ++index) {
    if (header.p_type == PT_LOAD) {
      loaded.push_back(header);
    }
  }
  return loaded;
}

struct Symbol {
  const char* name;
  std::uint64_t address;
  std::uint64_t size;
  std::uint64_t section_end;
  int rank;  ///< Of the symbols at one address, the lowest names it.
};

/// Functions, and global labels in code, which is all that many assembly files declare.
void add_symbols(const ElfFile& elf, std::vector<Symbol>& symbols) {
  const bool has_thumb_bit = elf.machine() == EM_ARM;
  elf.for_each_code_symbol([&](const char* name, const GElf_Sym& symbol, const GElf_Shdr& section) {
    const bool is_function =
        GELF_ST_TYPE(symbol.st_info) == STT_FUNC || GELF_ST_TYPE(symbol.st_info) == STT_GNU_IFUNC;
    const bool is_global = GELF_ST_BIND(symbol.st_info) == STB_GLOBAL;
    const bool is_label = GELF_ST_TYPE(symbol.st_info) == STT_NOTYPE && is_global;
    if (is_function || is_label) {
      symbols.push_back({.name = name,
                         .address = symbol.st_value & ~std::uint64_t{has_thumb_bit},
                         .size = symbol.st_size,
                         .section_end = section.sh_addr + section.sh_size,
                         .rank = (is_label ? 4 : 0) + (symbol.st_size == 0 ? 2 : 0) + !is_global});
    }
  });
}

std::vector<Function> functions_of(std::vector<Symbol> symbols, std::uint64_t bias) {
  std::ranges::stable_sort(symbols, {}, [bias](const Symbol& symbol) {
    return std::tuple(symbol.address + bias, symbol.rank);
  });

  std::vector<Function> functions;
  bool last_is_sized = false;
  for (const Symbol& symbol : symbols) {
    const std::uint64_t address = symbol.address + bias;
    if (!functions.empty()) {
      Function& last = functions.back();
      const std::uint64_t distance = address - last.address;
      if (distance == 0 || (symbol.size == 0 && last_is_sized && distance < last.size)) {
        continue;
      }
      last.size = std::min(last.size, distance);
    }
    // One without a size reaches to the next, or to the end of its section.
    last_is_sized = symbol.size != 0;
    if (last_is_sized || symbol.address < symbol.section_end) {
      functions.push_back({demangle(symbol.name), address,
                           last_is_sized ? symbol.size : symbol.section_end - symbol.address});
    }
  }
  return functions;
}

}  // namespace

InputFile Program::open(const Image& image) {
  std::error_code error;
  if (!std::filesystem::is_regular_file(image.path, error)) {
    refuse({.file = image.path,
            .cause = "there is no such file",
            .advice = "Give --image an ELF file or a raw memory image"});
  }
  return InputFile::on_disk(image.path, image.path);
}

Program::Program(Image image, InputFile file, const SymbolFolders& folders)
    : image_(std::move(image)), file_(std::move(file)) {
  if (file_.read(0, SELFMAG) == ELFMAG) {
    read_elf(folders);
  } else if (image_.address) {
    segments_.push_back({.address = *image_.address, .size = file_.size()});
  } else {
    throw UsageError(to_string(
        Problem{.file = file_.name(),
                .cause = "this image is not an ELF file, so it needs an address",
                .advice = fmt::format("Give it as --image {}@address=0x...", file_.name())}));
  }
}

void Program::read_elf(const SymbolFolders& folders) {
  const ElfFile elf(file_);
  GElf_Ehdr header;
  if (gelf_getehdr(elf.get(), &header) == nullptr) {
    refuse({.file = file_.name(), .cause = "the ELF header is damaged"});
  }
  const std::vector<GElf_Phdr> loaded = loaded_segments(elf.get());
  if (loaded.empty()) {
    refuse({.file = file_.name(),
            .cause = "this ELF file has no segment to load",
            .advice = "Give --image the linked program, not an object file"});
  }
  is_elf_ = true;
  is_relocatable_ = header.e_type == ET_DYN;
  if (image_.address) {
    load_bias_ = *image_.address - std::ranges::min(loaded, {}, &GElf_Phdr::p_vaddr).p_vaddr;
  }
  for (const GElf_Phdr& segment : loaded) {
    if (segment.p_filesz != 0 && segment.p_offset < file_.size()) {
      segments_.push_back({.address = segment.p_vaddr + load_bias_,
                           .size = std::min(segment.p_filesz, file_.size() - segment.p_offset),
                           .file_offset = segment.p_offset});
    }
  }
  build_id_ = elf.build_id();
  debug_file_ = elf.has_lines() ? std::nullopt : folders.find_debug_file(file_, elf);

  const std::optional<ElfFile> apart(debug_file_);
  std::vector<Symbol> symbols;
  add_symbols(elf, symbols);
  if (apart) {
    add_symbols(*apart, symbols);
  }
  functions_ = functions_of(std::move(symbols), load_bias_);

  if (const ElfFile& described = apart ? *apart : elf; described.has_lines()) {
    supplement_ = folders.find_supplement(described);
    debug_info_ = std::make_shared<const DebugInfo>(
        DebugInfo::Files{debug_file_.value_or(file_), supplement_}, load_bias_, functions_);
  }
}

std::vector<std::string> Program::locations() const {
  std::vector<std::string> all{file_.location()};
  for (const std::optional<InputFile>& other : {debug_file_, supplement_}) {
    if (other) {
      all.push_back(other->location());
    }
  }
  return all;
}

bool Program::holds(std::uint64_t address) const {
  return function_at(address) != nullptr ||
         std::ranges::any_of(segments_, [address](const Segment& segment) {
           return address - segment.address < segment.size;
         });
}

std::optional<std::uint64_t> Program::address_of(std::uint64_t file_offset) const {
  for (const Segment& segment : segments_) {
    if (file_offset - segment.file_offset < segment.size) {
      return segment.address + (file_offset - segment.file_offset);
    }
  }
  return std::nullopt;
}

std::vector<SourceFrame> Program::frames_at(std::uint64_t address) const {
  std::vector<SourceFrame> frames;
  if (debug_info_) {
    frames = debug_info_->frames_at(address);
  }
  if (const Function* function = function_at(address)) {
    frames.resize(std::max<std::size_t>(frames.size(), 1));
    frames.front().function = function->name;
  }
  return frames;
}

const Function* Program::function_at(std::uint64_t address) const {
  const auto after = std::ranges::upper_bound(functions_, address, {}, &Function::address);
  if (after == functions_.begin()) {
    return nullptr;
  }
  const Function& function = *std::prev(after);
  return address - function.address < function.size ? &function : nullptr;
}

}  // namespace tracebraid
