#include "meaning/state/symbols.hpp"

#include <fmt/core.h>

#include "base/text.hpp"

namespace tracebraid::meaning {
namespace {

/// "libz.so.1" and "libz.so.1.2.13" are links to one file, and "app.debug" has the names of "app".
bool same_program(std::string_view image, std::string_view loaded) {
  const bool image_is_longer = image.size() > loaded.size();
  const std::string_view longer = image_is_longer ? image : loaded;
  const std::string_view shorter = image_is_longer ? loaded : image;
  return longer.starts_with(shorter) &&
         (longer.size() == shorter.size() || longer[shorter.size()] == '.');
}

}  // namespace

void Symbols::load(Process process, std::uint64_t base, std::uint64_t size, std::string_view path) {
  Space& space = spaces_[process];
  space.mappings[base] = {size, std::string(last_part(path))};
  space.known.clear();
}

void Symbols::unload(Process process, std::uint64_t base) {
  Space& space = spaces_[process];
  space.mappings.erase(base);
  space.known.clear();
}

NameId Symbols::name(Process process, std::uint64_t address) {
  Space& space = spaces_[process];
  auto found = space.known.find(address);
  if (found == space.known.end()) {
    found = space.known.emplace(address, output_.names.intern(look_up(space, address))).first;
  }
  return found->second;
}

std::string Symbols::look_up(const Space& space, std::uint64_t address) {
  if (const Options& options = braid_.options(); programs_.size() < options.images.size()) {
    output_.rests_on_programs = true;
    const SymbolFolders folders(options.symbols, braid_.diagnostics());
    for (const Image& image : std::span(options.images).subspan(programs_.size())) {
      programs_.emplace_back(image, folders);
    }
  }

  const Mapping* mapping = nullptr;
  std::uint64_t offset = 0;
  if (auto after = space.mappings.upper_bound(address); after != space.mappings.begin()) {
    --after;
    offset = address - after->first;
    mapping = offset < after->second.size ? &after->second : nullptr;
  }

  for (const Program& program : programs_) {
    const bool is_placed = !program.is_relocatable() || program.image().address;
    const bool is_mapped =
        mapping != nullptr && same_program(last_part(program.image().path), mapping->file);
    const Function* function = nullptr;
    if (is_mapped) {
      function =
          program.function_at(program.is_relocatable() ? offset + program.load_bias() : address);
    } else if (is_placed && (mapping == nullptr || programs_.size() == 1)) {
      function = program.function_at(address);
    }
    if (function != nullptr) {
      return function->name;
    }
  }
  return mapping != nullptr ? fmt::format("{}+{:#x}", mapping->file, offset)
                            : fmt::format("{:#x}", address);
}

}  // namespace tracebraid::meaning
