#include "analysis/code/images.hpp"

#include <filesystem>

#include "program/elf_file.hpp"

namespace tracebraid::analysis {
namespace {

/// Of "$a", "$t", "$x" and "$d", each of which may go on after a dot.
std::optional<Isa> mapping_of(std::string_view symbol) {
  constexpr std::pair<std::string_view, Isa> mappings[] = {
      {"$a", Isa::a32}, {"$t", Isa::t32}, {"$x", Isa::a64}, {"$d", Isa::other}};
  for (const auto& [name, isa] : mappings) {
    if (symbol.substr(0, symbol.find('.')) == name) {
      return isa;
    }
  }
  return std::nullopt;
}

}  // namespace

std::vector<ListedInstruction> instructions_of(const Program& program, CodeSpan span) {
  for (const Segment& segment : program.segments()) {
    if (const std::uint64_t offset = span.start - segment.address; offset < segment.size) {
      const std::string code = program.file().read(
          segment.file_offset + offset, std::min(span.end - span.start, segment.size - offset));
      return coresight::list_instructions(as_bytes(code), {span.start, span.isa});
    }
  }
  return {};
}

std::vector<CodeSpan> code_spans(const Program& program) {
  std::map<std::uint64_t, CodeSpan> by_start;
  ElfFile(program.debug_file().value_or(program.file()))
      .for_each_code_symbol(
          [&](const char* name, const GElf_Sym& symbol, const GElf_Shdr& section) {
            const std::uint64_t end = section.sh_addr + section.sh_size;
            if (const std::optional<Isa> isa = mapping_of(name); isa && symbol.st_value < end) {
              by_start[symbol.st_value] = {symbol.st_value, end, *isa};
            }
          });
  std::vector<CodeSpan> spans;
  for (const auto& [start, span] : by_start) {
    if (!spans.empty()) {
      spans.back().end = std::min(spans.back().end, start);
    }
    spans.push_back(span);
  }
  return spans;
}

bool is_traceable(const Image& image) {
  const unsigned machine = ElfFile(InputFile::on_disk(image.path, image.path)).machine();
  return machine == EM_ARM || machine == EM_AARCH64;
}

const Program& Images::open(const std::string& path) {
  std::error_code error;
  const std::string whole = std::filesystem::canonical(path, error);
  return programs_.try_emplace(error ? path : whole, Image{.path = path}, folders_).first->second;
}

void Images::report(Diagnostics& diagnostics) const {
  for (const auto& [path, program] : programs_) {
    if (program.debug_info() != nullptr) {
      if (std::optional<Problem> problem = program.debug_info()->problem()) {
        diagnostics.report(std::move(*problem));
      }
    }
  }
}

}  // namespace tracebraid::analysis
